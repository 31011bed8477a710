package endurance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// receptions are the soak's receivers. Each has a workspace of its name.
func receptions() map[string]testkit.Reception {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(*seed, 1))
	sometimes := func(percent int, fault http.HandlerFunc) testkit.Reception {
		return func(w http.ResponseWriter, r *http.Request) bool {
			mu.Lock()
			faulty := random.IntN(100) < percent
			mu.Unlock()
			if faulty {
				fault(w, r)
			}
			return !faulty
		}
	}
	fail := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, strings.Repeat("sorry ", 1000), http.StatusInternalServerError)
	}
	return map[string]testkit.Reception{
		"healthy": testkit.TakeAll,
		"edited":  sometimes(5, fail),
		"toggled": sometimes(5, fail),
		"failing": sometimes(30, fail),
		"hanging": sometimes(10, func(w http.ResponseWriter, r *http.Request) { hang(w, r) }),
		"resetting": sometimes(20, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_ = conn.(*net.TCPConn).SetLinger(0) // or else it is closed in order
				conn.Close()
			}
		}),
		"slow": func(http.ResponseWriter, *http.Request) bool {
			time.Sleep(300 * time.Millisecond)
			return true
		},
		"absent": func(w http.ResponseWriter, _ *http.Request) bool {
			away := time.Now().Unix()%15 < 5
			if away {
				w.Header().Set("Retry-After", "2")
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return !away
		},
	}
}

// hang is a receiver that never responds.
func hang(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return false
}

// chore is something that the host or its customers do beside publishing.
type chore struct {
	name     string
	interval time.Duration
	do       func() error
}

func chores(b *testing.B, p *testkit.Process, endpoints map[string][]string) []chore {
	c, ctx := p.Client, b.Context()
	p.Workspace("quiet", "")
	quiet := p.EndpointWith("quiet", resource.EndpointInput{EventTypes: []string{"*"}}).ID
	tarpit := testkit.NewReceiver(b)
	tarpit.Hold()
	var edits, toggles, visitors int
	var read int64

	return []chore{
		{"edit and rotate", time.Second, func() error {
			edits++
			id := endpoints["edited"][edits%len(outlets)]
			// The filters recur. Ever new ones would take hours to fill their cache, which until then would look like a leak.
			edit := resource.EndpointInput{MaxInFlight: new(8 + edits%32), Filter: new(fmt.Sprint("data.n > -", 1+edits%32))}
			if id == endpoints["edited"][0] { // Only a URL takes headers.
				edit.Headers = map[string]string{"X-Edit": fmt.Sprint(edits)}
			}
			return errors.Join(errorOf(c.PatchEndpoint(ctx, "edited", id, edit)),
				errorOf(c.RotateSecret(ctx, "edited", id, resource.SecretInput{})))
		}},
		{"disable, enable and replay", 5 * time.Second, func() error {
			toggles++
			id := endpoints["toggled"][toggles%len(outlets)]
			enable := func(enabled bool) error {
				return errorOf(c.PatchEndpoint(ctx, "toggled", id, resource.EndpointInput{Enabled: &enabled}))
			}
			err := enable(false)
			time.Sleep(time.Second)
			return errors.Join(err, enable(true), errorOf(c.Replay(ctx, "toggled", id, resource.ReplayInput{})))
		}},
		{"delete a workspace with requests open", time.Second, func() error {
			visitors++
			id := fmt.Sprint("visitor-", visitors)
			event := resource.BatchEvent{Workspace: id, EventInput: resource.EventInput{Type: id, Data: []byte(`1`), CallbackURL: tarpit.URL}}
			err := errors.Join(
				errorOf(c.PutWorkspace(ctx, id, resource.WorkspaceInput{})),
				errorOf(c.CreateEndpoint(ctx, id, resource.EndpointInput{URL: &tarpit.URL, EventTypes: []string{"*"}})),
				errorOf(c.PublishBatch(ctx, []resource.BatchEvent{event, event, event})))
			time.Sleep(100 * time.Millisecond)
			return errors.Join(err, c.DeleteWorkspace(ctx, id))
		}},
		{"read the log", time.Second, func() error {
			for _, path := range []string{"failing/deliveries?status=retrying", "healthy/deliveries?limit=100", "slow/events", "hanging/stats"} {
				if response, err := p.TryCall(http.MethodGet, "/v1/workspaces/"+path, nil); err != nil || response.Status != http.StatusOK {
					return errors.Join(err, fmt.Errorf("%s: %d %s", path, response.Status, response.Body))
				}
			}
			return errorOf(c.Overview(ctx))
		}},
		{"follow a feed", 250 * time.Millisecond, func() error {
			feed, err := c.Feed(ctx, "healthy", endpoints["healthy"][0], resource.FeedQuery{After: read, Wait: 1})
			read = feed.NextAfter
			return err
		}},
		{"abandon a long poll", 200 * time.Millisecond, func() error {
			impatient, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
			if _, err := c.Feed(impatient, "quiet", quiet, resource.FeedQuery{Wait: 60}); impatient.Err() == nil {
				return errors.Join(err, errors.New("it did not wait"))
			}
			return nil
		}},
		{"abandon an upload", 200 * time.Millisecond, func() error {
			conn, err := p.Announce("/v1/workspaces/quiet/events", 1<<20)
			if err != nil {
				return err
			}
			return errors.Join(errorOf(fmt.Fprint(conn, `{"type":`)), conn.Close())
		}},
	}
}

func errorOf[T any](_ T, err error) error { return err }
