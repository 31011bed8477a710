package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/textfile"
	"github.com/hookline/hookline/internal/webhook"
)

// FileSuffix makes a secret's variable into one that names a file with the secret.
const FileSuffix = "_FILE"

// FileVariables lists the variables that may name a file with a flag's value. Only flags tagged secret have any.
func FileVariables(flag *kong.Flag) (names []string) {
	if flag.Tag.Has("secret") {
		for _, name := range flag.Envs {
			names = append(names, name+FileSuffix)
		}
	}
	return names
}

// fileVariableOf returns the first of a flag's file variables that is set, or "".
func fileVariableOf(flag *kong.Flag) string {
	for _, name := range FileVariables(flag) {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}

// ResolveSecretFile is a [kong.ResolverFunc]. It gives a file the rank of the variable that it stands in for.
func ResolveSecretFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, fileVariable := range FileVariables(flag) {
		variable := strings.TrimSuffix(fileVariable, FileSuffix)
		path := os.Getenv(fileVariable)
		switch direct := os.Getenv(variable) != ""; {
		case direct && path != "":
			return nil, fmt.Errorf("both %s and %s are set; unset one", variable, fileVariable)
		case direct:
			return nil, nil
		case path != "":
			secret, err := readSecret(path)
			if err == nil {
				secret, err = asFlagValue(flag, secret)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", fileVariable, err)
			}
			return secret, nil
		}
	}
	return nil, nil
}

// readSecret returns a file's text without what editors and shells put around it. Its errors never quote the text.
func readSecret(path string) (string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return "", err
	}
	secret := webhook.TrimInvisible(string(text))
	if secret == "" {
		return "", errors.New("the file is empty")
	}
	return secret, nil
}

// wrappedSecret matches a line of a .env file, and the quotes that Windows' echo writes out.
// Either would silently become a part of the admin key.
var wrappedSecret = regexp.MustCompile(`^((export +)?HOOKLINE_\w+ *=|["'“‘].*["'”’]$)`)

func asFlagValue(flag *kong.Flag, secret string) (string, error) {
	lines := strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' })
	switch {
	case wrappedSecret.MatchString(secret):
		return "", errors.New("the file must hold the value alone, with no name before it and no quotes around it")
	case flag.IsSlice() && flag.Tag.Sep == ',':
		return strings.Join(strings.Fields(strings.ReplaceAll(secret, ",", " ")), ","), nil
	case len(lines) > 1 && !strings.HasPrefix(secret, "-----BEGIN"):
		return "", fmt.Errorf("the file must hold one line, and has %d", len(lines))
	}
	return secret, nil
}
