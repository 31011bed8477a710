package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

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
func newSubjects(ctx context.Context, dir, binary, postgres, outpost string) ([]subject, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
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
	serve := func(ctx context.Context, w workload, storage ...string) (result, error) {
		args := append([]string{"serve", "--admin-key", key, "--allow-networks", "127.0.0.0/8", "--ca-file", caFile}, storage...)
		return launch(ctx, w, binary, append(args, "--listen")...)
	}
	subjects := []subject{
		{"relay", func(ctx context.Context, w workload) (result, error) {
			return launch(ctx, w.baseline(), self, "-relay")
		}},
		{"SQLite", func(ctx context.Context, w workload) (result, error) {
			data := filepath.Join(dir, "data")
			defer os.RemoveAll(data)
			return serve(ctx, w, "--data", data)
		}},
	}
	if postgres != "" {
		subjects = append(subjects, subject{"PostgreSQL", func(ctx context.Context, w workload) (result, error) {
			schema := "bench_" + strings.ToLower(rand.Text())
			r, err := serve(ctx, w, "--database-url", postgres, "--database-schema", schema, "--encryption-keys", keyring.NewKey())
			return r, errors.Join(err, dropSchema(postgres, schema))
		}})
	}
	if outpost != "" {
		if address, err := netip.ParseAddrPort(outpost); err != nil || !address.Addr().IsLoopback() {
			return nil, errors.New("-outpost must be a loopback address, such as 127.0.0.1:3333")
		}
		subjects = append(subjects, subject{"Outpost", func(ctx context.Context, w workload) (result, error) {
			w = w.baseline()
			if w.perSecond == 0 {
				w.events /= 5 // so that it takes about as long as the others
			}
			return run(ctx, w, outpost, outpostAPI)
		}})
	}
	return subjects, nil
}

func dropSchema(url, schema string) error {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	_, err = db.Exec(ctx, "DROP SCHEMA IF EXISTS "+schema+" CASCADE")
	return err
}

// launch measures a program that takes its address as its last argument.
func launch(ctx context.Context, w workload, program string, args ...string) (result, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return result{}, err
	}
	address := free.Addr().String()
	free.Close()

	var log strings.Builder
	server := exec.CommandContext(ctx, program, append(args, address)...)
	server.Stderr = &log
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HOOKLINE_") { // which may name a real database
			server.Env = append(server.Env, variable)
		}
	}
	if err := server.Start(); err != nil {
		return result{}, err
	}
	r, err := result{}, awaitReady(address)
	if err == nil {
		r, err = run(ctx, w, address, hooklineAPI)
		r.peakMiB = peakMiB(server.Process.Pid)
	}
	_, _ = server.Process.Kill(), server.Wait() // its data is thrown away
	if err != nil {
		return r, fmt.Errorf("%w\n%.2000s", err, log.String())
	}
	return r, nil
}

func awaitReady(address string) (err error) {
	for range 500 {
		if err = call(address, http.MethodGet, "/readyz", ""); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

// peakMiB returns a process's highest resident memory, or 0 where there is no /proc.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.ParseFloat(string(match[1]), 64)
	return kib / 1024
}
