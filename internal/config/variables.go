package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/typo"
)

var (
	// Kubernetes gives every pod variables for each service, such as HOOKLINE_PORT=tcp://10.0.0.1:8470 for
	// one named hookline, and HOOKLINE_DB_SERVICE_HOST for one named hookline-db.
	kubernetesVariable = regexp.MustCompile(
		`^HOOKLINE_(PORT|SERVICE_|\w+_(SERVICE_(HOST|PORT)|PORT_\d+_|PORT=(tcp|udp|sctp)://))`)
	testVariable = regexp.MustCompile(`^HOOKLINE_(TEST_|SCREENSHOTS=)`)
)

// CheckVariables refuses a variable whose name is a near miss of a known one, since the setting that was meant
// would silently keep its default. It returns the other HOOKLINE_* names that nothing reads.
func CheckVariables(known []string) (unknown []string, err error) {
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		normal := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		// Asking the system lets Windows, which ignores the case of names, say that it has found the variable.
		isRead := slices.Contains(known, normal) && os.Getenv(normal) == value
		// The shorter prefix lets in a slip in the prefix itself, such as HOOKLIN_.
		if value == "" || isRead || !strings.HasPrefix(normal, "HOOK") ||
			kubernetesVariable.MatchString(variable) || testVariable.MatchString(variable) {
			continue
		}
		if meant := nearest(normal, known); meant != "" {
			return nil, fmt.Errorf("%s is not a setting; did you mean %s? Rename it or unset it", name, meant)
		}
		if strings.HasPrefix(normal, EnvPrefix+"_") {
			unknown = append(unknown, name)
		}
	}
	return unknown, nil
}

// nearest returns the known name that was probably meant, or "".
func nearest(name string, known []string) string {
	for _, candidate := range known {
		// Other programs name their settings so. If the setting is there too, a script has made one from the other.
		suffix, extends := strings.CutPrefix(name, candidate)
		if extends && slices.Contains([]string{"_FILE", "_DIR", "_PATH"}, suffix) && os.Getenv(candidate) == "" {
			if slices.Contains(known, candidate+FileSuffix) {
				return candidate + FileSuffix
			}
			return candidate
		}
	}
	for edits := range 3 {
		for _, candidate := range known {
			short := len(candidate) <= len(EnvPrefix+"_")+6 // Two edits can turn a short word into another.
			if (edits < 2 || !short) && typo.Within(name, candidate, edits) {
				return candidate
			}
		}
	}
	return ""
}
