package cli

import (
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/config"
)

// settingsOf returns the server's settings in a command, or nil if it does not take them.
func settingsOf(command *kong.Node) *config.Config {
	field, found := command.Target.Type().FieldByName("Config")
	if !found || field.Type != reflect.TypeFor[config.Config]() {
		return nil
	}
	return command.Target.FieldByIndex(field.Index).Addr().Interface().(*config.Config)
}

// limitVariables leaves variables to the server's settings and to flags that
// name one. A command's own --data or --listen must not take the server's.
func limitVariables(parser *kong.Kong) error {
	for node := range nodes(parser.Model.Node) {
		takesSettings := settingsOf(node) != nil
		for _, flag := range node.Flags {
			if !flag.Tag.Has("env") && (!takesSettings || !config.IsSetting(flag)) {
				flag.Envs = nil
				flag.Tag.Envs = nil
			}
			flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), isSetButEmpty)
		}
	}
	return nil
}

// isSetButEmpty spares a variable that has a file, whose name kong would forget along with its own.
func isSetButEmpty(variable string) bool {
	value, set := os.LookupEnv(variable)
	return set && value == "" && os.Getenv(variable+config.FileSuffix) == ""
}

// checkVariables keeps a command that takes the server's settings from running with a misspelt one.
// The variables of every other command are known too, since one shell may run them all.
func checkVariables(command *kong.Context, terminal Terminal) error {
	settings := settingsOf(command.Selected())
	if settings == nil {
		return nil
	}
	known := settings.IntakeVariables()
	for node := range nodes(command.Model.Node) {
		for _, flag := range node.Flags {
			known = slices.Concat(known, flag.Envs, config.FileVariables(flag))
		}
	}
	unknown, err := config.CheckVariables(known)
	if err != nil {
		return usage("%w", err)
	}
	for _, name := range unknown {
		newLogger(settings, terminal.Err).Warn("a variable is not a setting, and is ignored", "variable", name)
	}
	return nil
}
