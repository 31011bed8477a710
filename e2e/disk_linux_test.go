package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const smallDiskSize = 4 << 20

// smallDisk returns a folder with little room, or skips the test where it may not mount one.
func smallDisk(t *testing.T) (dir string, grow func()) {
	dir = t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", smallDiskSize)); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { testkit.Check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir, func() { testkit.Check(t, unix.Mount("", dir, "", unix.MS_REMOUNT, "size=256m")) }
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	t.Run("tmpfs", func(t *testing.T) {
		db := testkit.SQLite(t)
		dir, grow := smallDisk(t)
		db.Dir = filepath.Join(dir, "data")
		fillDisk(t, db.StartProcess(), grow)
	})
	t.Run("file size limit", func(t *testing.T) {
		s := testkit.SQLite(t).StartProcess()
		var before unix.Rlimit
		testkit.Check(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, nil, &before))
		testkit.Check(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: smallDiskSize, Max: before.Max}, nil))
		fillDisk(t, s, func() { testkit.Check(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &before, nil)) })
	})
}

func fillDisk(t *testing.T, s *testkit.Process, makeRoom func()) {
	receiver := testkit.NewReceiver(t)
	s.Workspace("acme", "")
	s.Endpoint("acme", receiver.URL)
	acknowledged := 0
	// Ever smaller events leave no room for even the least commit.
	for _, size := range []int{64 << 10, 1} {
		for {
			answer := s.Call(http.MethodPost, "/v1/workspaces/acme/events", `{"type":"a","data":"`+strings.Repeat("x", size)+`"}`)
			if answer.Status == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") != "" {
				break
			}
			if acknowledged++; answer.Status != http.StatusAccepted || acknowledged > 1000 {
				t.Fatalf("publish %d got %+v", acknowledged, answer)
			}
		}
	}
	status := func(path string) int { return s.Call(http.MethodGet, path, "").Status }
	testkit.Eventually(t, "the server is not ready", func() bool { return status("/readyz") != http.StatusOK })
	// Not only just after a refusal: the server's own probes must not find it well.
	for range 5 {
		testkit.Equal(t, "/readyz", status("/readyz"), http.StatusServiceUnavailable)
		time.Sleep(100 * time.Millisecond)
	}
	testkit.Equal(t, "/healthz and the log", []int{status("/healthz"), status("/v1/workspaces/acme/deliveries")}, []int{http.StatusOK, http.StatusOK})

	makeRoom()
	testkit.Eventually(t, "the server is ready", func() bool { return status("/readyz") == http.StatusOK })
	s.Publish("acme", "a", `1`)
	s.WaitDeliveries("acme", resource.Delivered, acknowledged+1)
	s.Kill()
	testkit.Equal(t, "events and requests", []int{s.Storage.Count("events"), receiver.Count()}, []int{acknowledged + 1, acknowledged + 1})
	s.Storage.ExpectIntact()
}

func TestBackupToAFullDiskLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, _ := smallDisk(t)
	db := testkit.SQLite(t)
	s := db.Start()
	s.Workspace("acme", "")
	publishBatchOf(t, s.Node, 10, func(int) (string, string) { return "acme", `"` + strings.Repeat("x", smallDiskSize/8) + `"` })
	if code, _, failure := testkit.Exec(t, "backup", "--data="+db.Dir, filepath.Join(dir, "backup")); code != 1 || !strings.Contains(failure, "full") {
		t.Errorf("exit code %d: %s", code, failure)
	}
	testkit.Equal(t, "files left", len(testkit.Must(os.ReadDir(dir))(t)), 0)
}

func TestWALStaysBounded(t *testing.T) {
	t.Parallel()
	// The server makes readers give way at 128 MiB.
	const written, bound = 208 << 20, 176 << 20
	db := testkit.SQLite(t)
	s := db.StartProcess()
	s.Workspace("acme", "")
	data := `"` + strings.Repeat("x", 1<<20-2) + `"`

	var others sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer others.Wait()
	defer stop()
	// Each read begins before the last one ends, so the WAL never starts again by itself.
	readers := db.DB()
	others.Go(func() {
		for ctx.Err() == nil {
			if read, err := readers.QueryContext(ctx, `SELECT id FROM workspaces`); err == nil {
				read.Next()
				time.AfterFunc(60*time.Millisecond, func() { read.Close() })
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	const body = `{"type":"a","data":1}`
	abandoned := fmt.Sprintf("POST /v1/workspaces/acme/events HTTP/1.1\r\nHost: hookline\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", testkit.AdminKey, len(body), body)
	var largest int64
	for i := range written / len(data) {
		conn := testkit.Must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(t)
		fmt.Fprint(conn, abandoned[:len(abandoned)-i%2*5]) // every other one is cut short
		conn.Close()
		s.Publish("acme", "a", data)
		largest = max(largest, testkit.Must(os.Stat(filepath.Join(db.Dir, store.SQLiteFile+"-wal")))(t).Size())
	}
	if t.Logf("the WAL reached %d MiB", largest>>20); largest > bound {
		t.Errorf("that is past %d MiB", bound>>20)
	}
	testkit.Equal(t, "an error in the log", s.Log.Contains(`"ERROR"`), false)
}
