// Package testdb gives each test a PostgreSQL schema of its own.
package testdb

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookline/hookline/internal/testkit/skip"
)

const urlVariable = "HOOKLINE_TEST_POSTGRES"

// Postgres returns the URL in HOOKLINE_TEST_POSTGRES, unchanged, and the name
// of a new, empty schema there, which is dropped when the test ends. The name
// needs no quoting.
//
// Without the variable it ends the test as [skip.OutsideCI] does.
func Postgres(t testing.TB) (url, schema string) {
	t.Helper()
	url = os.Getenv(urlVariable)
	if url == "" {
		skip.OutsideCI(t, "set %s to a postgres:// URL to run this test", urlVariable)
	}

	schema = "test_" + strings.ToLower(rand.Text())
	if err := exec(url, "CREATE SCHEMA "+schema); err != nil {
		t.Fatalf("create a schema on the server in %s: %v", urlVariable, err)
	}
	t.Cleanup(func() {
		if err := exec(url, "DROP SCHEMA "+schema+" CASCADE"); err != nil {
			t.Errorf("drop schema %s: %v", schema, err)
		}
	})
	return url, schema
}

// exec has its own connection and context: it holds no server slot while the
// test runs, and a test's context is already cancelled during cleanup.
func exec(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
