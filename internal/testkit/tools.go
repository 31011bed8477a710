package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit/skip"
)

// Need ends the test as [skip.OutsideCI] does, unless a command such as "node --version" succeeds.
func Need(t testing.TB, name string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		skip.OutsideCI(t, "this test needs `%s %s` to work: %v\n%s", name, strings.Join(args, " "), err, output)
	}
}

// WriteFile makes a temporary file and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
