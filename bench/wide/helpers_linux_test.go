package wide

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/signature"
)

const (
	samples = 21
	// oneAttempt makes a delivery fail at once, so that there is something to replay.
	oneAttempt = `{default_profile: once, profiles: {once: {extends: standard, retry: {schedule: []}, disable_after: never}}}`
)

// rig is a server, and a receiver that counts its requests.
type rig struct {
	*testkit.Process
	b        *testing.B
	cookie   string // the operator's
	receiver string
	received chan struct{}
	refusing atomic.Bool
}

func atEachSize(b *testing.B, sizes []int, run func(r *rig, size int)) {
	testkit.BenchEngines(b, func(b *testing.B, newStorage func(testing.TB) *testkit.Storage) {
		for _, size := range sizes {
			b.Run(fmt.Sprint(size), func(b *testing.B) {
				r := newRig(b, newStorage(b))
				fmt.Println(b.Name())
				run(r, size)
				b.ReportMetric(0, "ns/op")
			})
		}
	})
}

func newRig(b *testing.B, db *testkit.Storage) *rig {
	db.Key = keyring.NewKey()
	r := &rig{Process: db.StartProcess(testkit.YAML(oneAttempt)), b: b, received: make(chan struct{}, math.MaxInt32)}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		if r.refusing.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
		r.received <- struct{}{}
	}))
	b.Cleanup(receiver.Close)
	r.receiver = receiver.URL
	signedIn := r.submit("/sign-in/operator", "admin_key="+testkit.AdminKey)
	r.cookie, _, _ = strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
	return r
}

func report(step string, value float64, unit string) {
	fmt.Printf("    %-56s %9.1f %s\n", step, value, unit)
}

// median reports how long a step takes, of some runs.
func median(step string, runs int, do func(i int)) {
	times := make([]time.Duration, runs)
	for i := range times {
		began := time.Now()
		do(i)
		times[i] = time.Since(began)
	}
	report(step, measure.Median(times).Seconds()*1000, "ms")
}

func once(step string, do func()) { median(step, 1, func(int) { do() }) }

// call makes a request that must succeed.
func (r *rig) call(method, path, body string, headers ...string) testkit.Response {
	r.b.Helper()
	response := r.Call(method, path, body, append(headers, "Cookie", r.cookie)...)
	if response.Status >= http.StatusBadRequest || method == "GET" && response.Status != http.StatusOK {
		r.b.Fatalf("%s %s: %d %.500s", method, path, response.Status, response.Body)
	}
	return response
}

// reads times each of some paths, in the API or the dashboard.
func (r *rig) reads(paths string) {
	for path := range strings.FieldsSeq(paths) {
		median("GET "+path, samples, func(int) { r.call("GET", path, "") })
	}
}

// run runs a command that must succeed.
func (r *rig) run(args ...string) {
	r.b.Helper()
	command := testkit.Spawn(r.b, []string{"HOOKLINE_URL=" + r.URL, "HOOKLINE_KEY=" + testkit.AdminKey}, args...)
	if code := command.Wait(); code != 0 {
		r.b.Fatalf("%s ended with %d: %s%s", args[0], code, command.Stdout, command.Stderr)
	}
}

// stop ends the server in order, so that the next one need not wait out its lease.
func (r *rig) stop() {
	r.Signal(os.Interrupt)
	r.Wait()
}

// importFile writes a file with an endpoint on each line, shared evenly among the workspaces w0, w1 and so on.
func (r *rig) importFile(workspaces, endpoints int) string {
	var lines strings.Builder
	for i := range endpoints {
		fmt.Fprintf(&lines, `{"workspace":"w%d","name":"Customer %[1]d","endpoint_limit":10000,`+
			`"endpoints":[{"id":"e%d","url":%q,"event_types":["order.*"],"signing_secret":%q}]}`+"\n",
			i%workspaces, i/workspaces, r.receiver, signature.NewSecret())
	}
	return testkit.WriteFile(r.b, "import.jsonl", lines.String())
}

// concurrently does a number of things, some at a time.
func (r *rig) concurrently(count, width int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(width)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	testkit.Check(r.b, group.Wait())
}

// awaitRequests waits until the receiver has had so many further requests.
func (r *rig) awaitRequests(count int) {
	deadline := time.After(5 * time.Minute)
	for got := range count {
		select {
		case <-r.received:
		case <-deadline:
			r.b.Fatalf("the receiver got %d requests, want %d", got, count)
		}
	}
}

func (r *rig) proc(file string) string {
	return string(testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.PID(), file)))(r.b))
}

// peak reports the most memory that the server has had resident since it started.
func (r *rig) peak(when string) { report("peak memory "+when, r.PeakMiB(), "MiB") }

// processorTime returns what the server has used, to a hundredth of a second.
func (r *rig) processorTime() time.Duration {
	var user, system time.Duration
	testkit.Must(fmt.Sscan(strings.Join(strings.Fields(r.proc("stat"))[13:], " "), &user, &system))(r.b)
	return (user + system) * 10 * time.Millisecond
}

// job reports how long a step takes, and the server's CPU time, which tells its own cost from that of the other side.
func (r *rig) job(step string, do func()) {
	began, used := time.Now(), r.processorTime()
	do()
	report(step, time.Since(began).Seconds()*1000, fmt.Sprintf("ms, %d ms of CPU", (r.processorTime()-used).Milliseconds()))
}

// idle reports what the server's background jobs cost while nobody calls.
func (r *rig) idle() {
	const span = 2 * time.Second
	before := r.processorTime()
	time.Sleep(span)
	report("idle", float64(r.processorTime()-before)*100/float64(span), "% of a core")
}

// submit sends one of the portal's forms.
func (r *rig) submit(path, form string) testkit.Response {
	r.b.Helper()
	return r.call("POST", path, form, "Content-Type", "application/x-www-form-urlencoded")
}
