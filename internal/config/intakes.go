package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
)

// Intake is a topic or a queue to publish from, as the file gives it. Package intake knows which fields each type has.
type Intake struct {
	Name   string
	Fields map[string]Value
}

// Value is some text, or else where to find it. A list is text with commas.
type Value struct{ text, variable, file string }

// Read returns the text. Its errors never quote it.
func (v Value) Read() (string, error) {
	switch {
	case v.variable != "":
		if text := webhook.TrimInvisible(os.Getenv(v.variable)); text != "" {
			return text, nil
		}
		return "", fmt.Errorf("the variable %s is not set", v.variable)
	case v.file != "":
		text, err := readSecret(v.file)
		if err != nil {
			return "", fmt.Errorf("%s: %w", v.file, err)
		}
		return text, nil
	}
	return v.text, nil
}

// IntakeVariables lists the variables that intakes take values from.
func (c *Config) IntakeVariables() (names []string) {
	for _, intake := range c.Intakes {
		for _, value := range intake.Fields {
			if value.variable != "" {
				names = append(names, value.variable)
			}
		}
	}
	return names
}

var (
	intakeName    = regexp.MustCompile(`^[\w.-]{1,64}$`)
	plainVariable = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func parseIntakes(section any) (intakes []Intake, _ error) {
	byName, isMapping := section.(map[string]any)
	if !isMapping && section != nil {
		return nil, errors.New("intakes: must map names to intakes, as in orders: {type: kafka, …}")
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if !intakeName.MatchString(name) {
			return nil, fmt.Errorf("intakes: the name %.70q must be 1 to 64 of the characters A-Z a-z 0-9 . _ -", name)
		}
		fields, isMapping := byName[name].(map[string]any)
		if !isMapping {
			return nil, fmt.Errorf("intakes.%s: must be an intake's name, with its type and other fields indented below it", name)
		}
		intake := Intake{Name: name, Fields: map[string]Value{}}
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			value, err := parseValue(fields[field])
			if err != nil {
				return nil, fmt.Errorf("intakes.%s: %.60q %w", name, field, err)
			}
			intake.Fields[field] = value
		}
		intakes = append(intakes, intake)
	}
	return intakes, nil
}

func parseValue(given any) (Value, error) {
	switch given := given.(type) {
	case nil:
		return Value{}, nil
	case bool:
		return Value{text: strconv.FormatBool(given)}, nil
	case string:
		if variableName.MatchString(given) {
			return Value{}, errors.New("is not expanded; to take it from a variable, write {env: NAME}")
		}
		return Value{text: webhook.TrimInvisible(given)}, nil
	case []any:
		texts := make([]string, len(given))
		for i, item := range given {
			if texts[i] = listItem(item); texts[i] == "" {
				return Value{}, errors.New("must be a list of texts")
			}
		}
		return parseValue(strings.Join(texts, ","))
	case map[string]any:
		variable, _ := given["env"].(string)
		file, _ := given["file"].(string)
		if len(given) != 1 || file == "" && !plainVariable.MatchString(variable) {
			return Value{}, errors.New("must be a value, or {env: NAME}, or {file: PATH}")
		}
		return Value{variable: variable, file: file}, nil
	}
	return Value{}, errors.New("must be in quotes, or YAML takes it for a number") // The password 0123 is not 83.
}

// listItem returns an item's text, or "" if it is none. Within braces, the YAML library takes [host:9092] for a mapping.
func listItem(item any) string {
	if pair, _ := item.(map[string]any); len(pair) == 1 {
		for host, port := range pair {
			if port, isNumber := port.(uint64); isNumber {
				return fmt.Sprintf("%s:%d", host, port)
			}
		}
	}
	text, _ := item.(string)
	return text
}
