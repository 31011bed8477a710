package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/keyring"
)

// key is the API key of every server measured.
const key = "bench-key-for-loopback"

// subject is a server to measure.
type subject struct {
	name    string
	measure func(context.Context, workload) (result, error)
}

// newSubjects returns the relay first.
func newSubjects(ctx context.Context, dir string, o options) ([]subject, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	binary := o.binary
	if binary == "" {
		binary = filepath.Join(dir, "hookline.exe")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/hookline").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build the server: %w\n%s", err, output)
		}
	}
	caFile := filepath.Join(dir, "ca.pem")
	if err := writeCAFile(caFile); err != nil {
		return nil, err
	}
	serve := func(ctx context.Context, w workload, nodes int, storage ...string) (result, error) {
		args := append([]string{"serve", "--admin-key", key, "--allow-networks", "127.0.0.0/8", "--ca-file", caFile}, storage...)
		return launch(ctx, w, nodes, binary, append(args, "--listen")...)
	}
	subjects := []subject{
		{"relay", func(ctx context.Context, w workload) (result, error) {
			w.broker = nil // It speaks only HTTP.
			return launch(ctx, w.baseline(), 1, self, "-relay")
		}},
		{"SQLite", func(ctx context.Context, w workload) (result, error) {
			data := filepath.Join(dir, "data")
			defer os.RemoveAll(data)
			return serve(ctx, w, 1, "--data", data)
		}},
	}
	onPostgres := func(name, url string, nodes int) subject {
		return subject{name, func(ctx context.Context, w workload) (result, error) {
			schema := "bench_" + strings.ToLower(rand.Text())
			return inSchema(ctx, o.postgres, schema, w, func() (result, error) {
				return serve(ctx, w, nodes, "--database-url", url, "--database-schema", schema, "--encryption-keys", keyring.NewKey())
			})
		}}
	}
	if o.postgres != "" {
		subjects = append(subjects, onPostgres("PostgreSQL", o.postgres, 1))
		for _, nodes := range o.nodes {
			subjects = append(subjects, onPostgres(fmt.Sprintf("PostgreSQL, %d nodes", nodes), o.postgres, nodes))
		}
	}
	if o.postgres != "" && o.roundTrip > 0 {
		// The proxy takes processor time of its own, so it is measured with no delay as well.
		for _, delay := range []time.Duration{0, o.roundTrip} {
			url, err := atDistance(ctx, o.postgres, delay)
			if err != nil {
				return nil, err
			}
			subjects = append(subjects, onPostgres(fmt.Sprintf("PostgreSQL, %v away", delay), url, 1))
		}
	}
	if o.outpost != "" {
		if !isLoopback(o.outpost) {
			return nil, errors.New("-outpost must be a loopback address, such as 127.0.0.1:3333")
		}
		subjects = append(subjects, subject{"Outpost", func(ctx context.Context, w workload) (result, error) {
			w = w.baseline()
			if w.perSecond == 0 {
				w.events /= 5 // so that it takes about as long as the others
			}
			return run(ctx, w, outpostAPI, o.outpost)
		}})
	}
	return subjects, nil
}
