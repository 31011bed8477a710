package testkit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/resource"
)

// LedgerType is the type of a [Ledger]'s events.
const LedgerType = "load"

// publishLimit is how long an event may go unacknowledged, over all its tries.
const publishLimit = 2 * Patience

// Ledger publishes numbered events, and checks that each reaches every endpoint
// of its workspace, intact and under one number of a dense sequence. It keeps no
// bodies, so it can count millions. A body needs the standard envelope's tenantId and data.
type Ledger struct {
	t     testing.TB
	nodes []*Node
	// tryLimit is how long one try at publishing may take, and pause is the wait before the next.
	tryLimit, pause time.Duration

	mu           sync.Mutex
	issued       int
	turns        map[string]int    // by workspace: how many of its events have been issued
	acknowledged map[string]int    // by workspace
	due          map[int]time.Time // by event, for those that are scheduled
	accounts     []*Account
	repeats      int
}

// Account is what one endpoint has been sent.
type Account struct {
	ledger    *Ledger
	workspace string
	sent      map[int]entry // by sequence number
	taken     map[int]bool  // by event
	newest    int           // the highest event taken
}

type entry struct {
	event    int
	checksum uint32 // of the delivery's id and body
}

// Arrival is a delivery as its receiver gets it.
type Arrival struct {
	ID       string
	Sequence int // If this is 0, the body has it.
	Body     json.RawMessage
}

// NewLedger returns a ledger of what is published through the node, and through any others in turn.
func (n *Node) NewLedger(others ...*Node) *Ledger {
	return newLedger(append([]*Node{n}, others...), publishLimit, 10*time.Millisecond)
}

// NewClusterLedger returns a ledger that publishes through some processes in
// turn. It soon gives up on one and tries the next, for any may be frozen.
func NewClusterLedger(processes ...*Process) *Ledger {
	var nodes []*Node
	for _, p := range processes {
		nodes = append(nodes, p.Node)
	}
	return newLedger(nodes, 500*time.Millisecond, 15*time.Millisecond)
}

func newLedger(nodes []*Node, tryLimit, pause time.Duration) *Ledger {
	return &Ledger{t: nodes[0].t, nodes: nodes, tryLimit: tryLimit, pause: pause,
		turns: map[string]int{}, acknowledged: map[string]int{}, due: map[int]time.Time{}}
}

// Reception is a receiver's behaviour. It reports whether it took the request,
// and leaves the response to one that it took as a 200.
type Reception func(http.ResponseWriter, *http.Request) (taken bool)

// TakeAll is a healthy receiver.
func TakeAll(http.ResponseWriter, *http.Request) bool { return true }

// Endpoint makes an endpoint and its receiver. Call it before publishing to the workspace.
func (l *Ledger) Endpoint(workspace string, reception Reception) resource.Endpoint {
	l.t.Helper()
	server := httptest.NewServer(l.Handler(workspace, reception))
	l.t.Cleanup(server.Close)
	return l.nodes[0].Endpoint(workspace, server.URL, LedgerType)
}

// Handler is the receiver of one endpoint, for a test that serves it and makes the endpoint itself.
func (l *Ledger) Handler(workspace string, reception Reception) http.Handler {
	a := l.Account(workspace)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil { // An error means that the sender died part way.
			a.Enter(Arrival{ID: r.Header.Get("Webhook-Id"), Body: body}, reception(w, r))
		}
	})
}

// Account opens the account of one endpoint, for a test that receives its deliveries in a way of its own.
func (l *Ledger) Account(workspace string) *Account {
	a := &Account{ledger: l, workspace: workspace, sent: map[int]entry{}, taken: map[int]bool{}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accounts = append(l.accounts, a)
	return a
}

// Enter checks and records a delivery, which its receiver took or refused.
func (a *Account) Enter(arrival Arrival, taken bool) {
	if err := a.ledger.enter(a, arrival, taken); err != nil {
		a.ledger.t.Errorf("%s: %v", a.workspace, err)
	}
}

// ledgerData differs from one event to the next in every part.
func ledgerData(workspace string, event, fill int) []byte {
	word := []byte(fmt.Sprint(workspace, event))
	return fmt.Appendf(nil, `{"n":%d,"fill":"%s"}`, event, bytes.Repeat(word, fill/len(word)+1)[:fill])
}

func (l *Ledger) enter(a *Account, arrival Arrival, taken bool) error {
	body := []byte(arrival.Body)
	var got struct {
		TenantID string
		Sequence int
		Data     struct {
			N    int
			Fill string
		}
	}
	if json.Unmarshal(body, &got) != nil || !bytes.Contains(body, ledgerData(a.workspace, got.Data.N, len(got.Data.Fill))) {
		return fmt.Errorf("this is not an event as it was published: %.200s", body)
	}
	if got.TenantID != a.workspace {
		return fmt.Errorf("this is another workspace's event: %.200s", body)
	}
	e := entry{got.Data.N, crc32.ChecksumIEEE(slices.Concat(body, []byte(arrival.ID)))}
	sequence := cmp.Or(arrival.Sequence, got.Sequence)

	l.mu.Lock()
	defer l.mu.Unlock()
	if early := time.Until(l.due[e.event]); early > 0 {
		return fmt.Errorf("the event %d came %s before its time", e.event, early)
	}
	if earlier, seen := a.sent[sequence]; seen && earlier != e {
		return fmt.Errorf("number %d was the event %d, and now has another id or body: %.200s", sequence, earlier.event, body)
	}
	a.sent[sequence] = e
	if a.taken[e.event] {
		l.repeats++
	} else if taken {
		a.taken[e.event] = true
		a.newest = max(a.newest, e.event)
	}
	return nil
}

// Publish publishes the next event, with fill bytes of text. As a careful host
// does, it repeats the event under one key until it is acknowledged or the test ends.
func (l *Ledger) Publish(workspace string, fill int) { l.Schedule(workspace, fill, time.Time{}) }

// Schedule is [Ledger.Publish] for an event that must not arrive before a time.
func (l *Ledger) Schedule(workspace string, fill int, due time.Time) {
	n, turn := l.issue(workspace, due)
	event := resource.EventInput{Type: LedgerType, Data: ledgerData(workspace, n, fill), DeliverAt: due}
	ctx, cancel := context.WithTimeout(l.t.Context(), publishLimit)
	defer cancel()
	for ; ; turn++ {
		try, cancel := context.WithTimeout(ctx, l.tryLimit)
		_, err := l.nodes[turn%len(l.nodes)].Client.PublishOnce(try, workspace, strconv.Itoa(n), event)
		cancel()
		if err == nil {
			break
		}
		problem, ok := errors.AsType[*resource.Problem](err)
		if ok && problem.Status != http.StatusServiceUnavailable || ctx.Err() != nil {
			l.t.Errorf("event %d: %v", n, err)
			return
		}
		time.Sleep(l.pause)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged[workspace]++
}

// issue numbers an event. Each workspace has its own turns, so that all of them meet every node.
func (l *Ledger) issue(workspace string, due time.Time) (event, turn int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.issued++
	l.turns[workspace]++
	if !due.IsZero() {
		l.due[l.issued] = due
	}
	return l.issued, l.turns[workspace]
}

// AwaitProgress waits until every endpoint has taken an event that is, as yet,
// more than two rounds of the endpoints from being published.
func (l *Ledger) AwaitProgress() {
	l.t.Helper()
	l.mu.Lock()
	mark := l.issued + 2*len(l.accounts)
	l.mu.Unlock()
	Eventually(l.t, "every endpoint gets new events", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return !slices.ContainsFunc(l.accounts, func(a *Account) bool { return a.newest <= mark })
	})
}

// Tally is where a ledger stands.
type Tally struct {
	Acknowledged int // events
	Owed         int // deliveries of them that have not been taken
	Repeats      int // requests for a delivery that had been taken
}

// Tally returns the present counts.
func (l *Ledger) Tally() Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	tally := Tally{Repeats: l.repeats}
	for _, count := range l.acknowledged {
		tally.Acknowledged += count
	}
	for _, a := range l.accounts {
		tally.Owed += max(l.acknowledged[a.workspace]-len(a.taken), 0)
	}
	return tally
}

// Settle waits for what is owed, for as long as some of it keeps coming, and
// checks every sequence. Call it once no Publish is under way.
func (l *Ledger) Settle() Tally {
	l.t.Helper()
	for owed := l.Tally().Owed; owed > 0; owed = l.Tally().Owed {
		if !poll(func() bool { return l.Tally().Owed < owed }) {
			break // The check below says which are missing.
		}
	}
	l.checkSequences(l.t)
	return l.Tally()
}

func (l *Ledger) checkSequences(t testing.TB) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.accounts {
		count := l.acknowledged[a.workspace]
		Equal(t, a.workspace+": events taken, and sequence numbers", []int{len(a.taken), len(a.sent)}, []int{count, count})
		var lost []int
		for number := 1; number <= count; number++ {
			if e, sent := a.sent[number]; !sent || !a.taken[e.event] {
				lost = append(lost, number)
			}
		}
		if len(lost) > 0 {
			t.Errorf("%s: %d of %d sequence numbers were never taken; the first are %v",
				a.workspace, len(lost), count, lost[:min(len(lost), 10)])
		}
	}
}
