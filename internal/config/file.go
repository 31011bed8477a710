package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// BeforeReset is kong's hook. It makes an empty variable the same as none, as
// container tools pass one for whatever is unset. An empty HOOKLINE_LISTEN
// would otherwise open the server on every interface.
func (c *Config) BeforeReset(ctx *kong.Context) error {
	for _, flag := range ctx.Flags() {
		flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), func(name string) bool { return os.Getenv(name) == "" })
	}
	return nil
}

// BeforeResolve is kong's hook. It lets the YAML file supply the settings that
// no flag or variable has.
func (c *Config) BeforeResolve(ctx *kong.Context) error {
	flags := map[string]*kong.Flag{}
	for _, flag := range ctx.Flags() {
		if IsSetting(flag) {
			flags[fileKey(flag)] = flag
		}
	}
	path, _ := ctx.FlagValue(flags["config"]).(string)
	c.adminKeySource = sourceOf(ctx, flags["admin_key"], path)
	if path == "" {
		return nil
	}
	values, err := c.readFile(path, flags)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		hasVariable := len(flag.Tag.Envs) > 0 || fileVariableOf(flag) != "" // BeforeReset has kept only the variables that are set.
		if value := values[fileKey(flag)]; value != "" && !hasVariable {
			return value, nil
		}
		return nil, nil
	}))
	return nil
}

// sourceOf names the place that a setting comes from, if it is given at all.
func sourceOf(ctx *kong.Context, flag *kong.Flag, file string) string {
	if slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool { return step.Flag == flag }) {
		return "the flag --" + flag.Name
	}
	if variable := fileVariableOf(flag); variable != "" {
		return "the file that " + variable + " names"
	}
	if len(flag.Tag.Envs) > 0 {
		return "the variable " + flag.Tag.Envs[0] + " (which the Debian package keeps in /etc/hookline/hookline.env)"
	}
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	return fileKey(flag) + " in " + file
}

func fileKey(flag *kong.Flag) string { return strings.ReplaceAll(flag.Name, "-", "_") }

// readFile returns each setting as the text that its flag would be given.
func (c *Config) readFile(path string, flags map[string]*kong.Flag) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !utf8.Valid(text) {
		return nil, errors.New("must be saved as UTF-8")
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, invalidYAML(err)
	}
	if err := checkAliases(file); err != nil {
		return nil, err
	}
	document, err := decodeYAML[any](text)
	if err != nil {
		return nil, err
	}
	nodes, err := decodeYAML[ast.Node](text)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		value := document[key]
		flag := flags[key]
		mapping, isMapping := value.(map[string]any)
		switch {
		case key == "profiles" && (isMapping || value == nil):
			c.CustomProfiles = mapping
		case key == "profiles":
			return nil, errors.New("profiles: must map names to profiles")
		case key == "intakes":
			if c.Intakes, err = parseIntakes(value); err != nil {
				return nil, err
			}
		case flag == nil || key == "config":
			return nil, fmt.Errorf("unknown key %.60q; keys are the flags of `hookline serve --help`, with _ for -", key)
		default:
			if values[key], err = flagText(flag, value, nodes[key]); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return values, nil
}

var (
	yamlPosition = regexp.MustCompile(`^\[(\d+):(\d+)\] `)
	variableName = regexp.MustCompile(`\$\{\w+\}`)
)

func invalidYAML(err error) error {
	cause := yaml.FormatError(err, false, false) // This omits the lines around it, which may hold secrets.
	return errors.New("is not valid YAML: " + yamlPosition.ReplaceAllString(cause, "line $1, column $2: "))
}

func decodeYAML[T any](text []byte) (document map[string]T, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, invalidYAML(err)
	}
	var more any
	if _ = decoder.Decode(&more); more != nil {
		return nil, errors.New("must hold one YAML document; remove the --- between its settings")
	}
	return document, nil
}

// flagText returns a file's value as a flag's, once the flag has accepted it.
func flagText(flag *kong.Flag, value any, node ast.Node) (text string, err error) {
	switch value := value.(type) {
	case nil:
		if strings.HasPrefix(flag.PlaceHolder, "#") {
			return "", errors.New("is empty; put its value in quotes, or YAML takes the # for a comment")
		}
	case string:
		text = value
	case map[string]any:
		return "", errors.New("must be a single value")
	case []any:
		if !flag.IsSlice() {
			return "", errors.New("must be a single value")
		}
		items := make([]string, len(value))
		for i, item := range value {
			if items[i] = fmt.Sprint(item); strings.Contains(items[i], `\`) { // Kong would take it for an escape.
				return "", errors.New("must not hold a backslash")
			}
		}
		text = kong.JoinEscaped(items, ',')
	default:
		text = fmt.Sprint(value)
		switch node.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode: // Keep the spelling: a key such as 0123 is not 83.
			text = node.GetToken().Value
		}
	}
	if text == "" {
		return "", nil
	}
	if variableName.MatchString(text) { // Otherwise "${KEY}" itself could become the admin key.
		return "", fmt.Errorf("variables are not expanded in this file; leave the key out, and set %s_%s", EnvPrefix,
			strings.ToUpper(fileKey(flag)))
	}
	given := &kong.DecodeContext{Value: flag.Value, Scan: kong.Scan().PushTyped(text, kong.FlagValueToken)}
	return text, flag.Mapper.Decode(given, reflect.New(flag.Target.Type()).Elem())
}
