// Package skip ends a test that lacks a tool or a service. It is apart from
// testkit, so that the packages which testkit imports can use it too.
package skip

import (
	"os"
	"testing"
)

// OutsideCI skips the test, and says what it lacks. When CI is "true" it fails
// the test instead, so that a broken set-up cannot pass for a green run.
func OutsideCI(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
