package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/cli"
	"github.com/hookline/hookline/internal/testkit"
)

// result is a command that is running, or has ended.
type result struct {
	t        *testing.T
	out, err testkit.Log
	stop     func()
	done     chan struct{}
	code     int
}

func start(t *testing.T, in io.Reader, args ...string) *result {
	ctx, cancel := context.WithCancel(t.Context())
	r := &result{t: t, stop: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.code = cli.Run(ctx, args, cli.Terminal{In: in, Out: &r.out, Err: &r.err})
	}()
	t.Cleanup(func() { <-r.done })
	return r
}

func run(t *testing.T, in string, args ...string) *result {
	return start(t, strings.NewReader(in), args...)
}

// wants waits for the end, and checks the exit code and some of what was printed.
func (r *result) wants(code int, texts ...string) *result {
	r.t.Helper()
	<-r.done
	printed := r.out.String() + r.err.String()
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d:\n%s", r.code, code, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			r.t.Errorf("%q is not in:\n%s", text, printed)
		}
	}
	return r
}

// objects decodes what --json has printed so far.
func objects[T any](r *result) (all []T) {
	r.t.Helper()
	for line := range strings.Lines(r.out.String()) {
		var value T
		testkit.Check(r.t, json.Unmarshal([]byte(line), &value))
		all = append(all, value)
	}
	return all
}

// rig is a server, and a command line that is pointed at it.
type rig struct {
	*testkit.Server
	t *testing.T
}

func newRig(t *testing.T, db *testkit.Storage, options ...testkit.Option) rig {
	return rig{db.Start(options...), t}
}

func (r rig) start(in io.Reader, args ...string) *result {
	return start(r.t, in, append(args, "--url="+r.URL, "--key="+testkit.AdminKey)...)
}

func (r rig) pipe(in string, args ...string) *result { return r.start(strings.NewReader(in), args...) }

func (r rig) run(args ...string) *result { return r.pipe("", args...) }
