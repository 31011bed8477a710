package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
)

// BeforeResolve is kong's hook. It lets the YAML file supply the settings that
// no flag or variable has.
func (c *Config) BeforeResolve(ctx *kong.Context) error {
	flags := map[string]*kong.Flag{}
	for _, flag := range ctx.Flags() {
		flags[fileKey(flag)] = flag
	}
	path, _ := ctx.FlagValue(flags["config"]).(string)
	if path == "" {
		return nil
	}
	values, err := c.readFile(path, flags)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		value, given := values[fileKey(flag)]
		if !given || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		return value, nil
	}))
	return nil
}

func fileKey(flag *kong.Flag) string { return strings.ReplaceAll(flag.Name, "-", "_") }

// readFile returns each setting as the text that its flag would be given.
func (c *Config) readFile(path string, flags map[string]*kong.Flag) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var document map[string]any
	if err := yaml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &document); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false)) // without the lines around it, which may hold secrets
	}
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		value, flag := document[key], flags[key]
		mapping, isMapping := value.(map[string]any)
		list, isList := value.([]any)
		switch {
		case key == "profiles" && (isMapping || value == nil):
			c.CustomProfiles = mapping
		case key == "profiles":
			return nil, errors.New("profiles: must map names to profiles")
		case flag == nil || key == "config" || key == "help":
			return nil, fmt.Errorf("unknown key %q; keys are the flags of `hookline serve --help`, with _ for -", key)
		case isMapping || isList && !flag.IsSlice():
			return nil, fmt.Errorf("%s: must be a single value", key)
		case isList:
			items := make([]string, len(list))
			for i, item := range list {
				items[i] = fmt.Sprint(item)
			}
			values[key] = kong.JoinEscaped(items, ',')
		case value != nil:
			values[key] = fmt.Sprint(value)
		}
	}
	return values, nil
}
