package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/measure"
)

const runLimit = 10 * time.Minute

type result struct{ perSecond, ratio, p50, p99, peakMiB, databaseMS, walKB float64 }

// load is one run against one server.
type load struct {
	workload
	api
	addresses []string // of its nodes
	ids       []string
	payloads  payloads
	sentAt    []time.Time
}

func run(ctx context.Context, w workload, api api, addresses ...string) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	if w.preload > 0 {
		history := workload{events: w.preload / 10, workspaces: w.workspaces, fanOut: 10, size: w.size, batch: 10, publishers: w.publishers}
		if _, err := run(ctx, history, api, addresses...); err != nil {
			return result{}, err
		}
	}
	l := &load{workload: w, api: api, addresses: addresses, payloads: newPayloads(w.size), sentAt: make([]time.Time, w.events)}
	receivers, err := listen(ctx, w, l.payloads)
	if err != nil {
		return result{}, err
	}
	prefix := rand.Text()[:8]
	for i := range w.workspaces {
		l.ids = append(l.ids, fmt.Sprint(prefix, "-", i))
		if err := api.register(addresses[0], l.ids[i], receivers.endpoints(api, i)); err != nil {
			return result{}, err
		}
	}
	began := time.Now()
	if err := l.publishAll(ctx, began); err != nil {
		return result{}, err
	}
	arrivals, err := receivers.await(ctx)
	if err != nil {
		return result{}, err
	}

	var latencies []time.Duration
	for _, a := range arrivals {
		if a.event >= w.events/10 { // the first ones pay for new connections
			latencies = append(latencies, a.at.Sub(l.sentAt[a.event]))
		}
	}
	percentile := func(p int) float64 { return measure.Percentile(latencies, p).Seconds() * 1000 }
	elapsed := arrivals[len(arrivals)-1].at.Sub(began)
	return result{perSecond: float64(len(arrivals)) / elapsed.Seconds(), p50: percentile(50), p99: percentile(99)}, nil
}

// publishAll speaks HTTP by hand, to leave the processor to the server.
func (l *load) publishAll(ctx context.Context, began time.Time) error {
	step := max(l.batch, 1)
	var taken atomic.Int64
	publishers, ctx := errgroup.WithContext(ctx)
	for i := range l.publishers {
		publishers.Go(func() error {
			conn, err := net.Dial("tcp", l.addresses[i%len(l.addresses)])
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			responses := bufio.NewReader(conn)
			var body, request []byte
			for first := int(taken.Add(int64(step))) - step; first < l.events; first = int(taken.Add(int64(step))) - step {
				now := time.Now()
				if l.perSecond > 0 { // timed from when it was due, so that a stall cannot hide
					now = began.Add(time.Duration(first) * time.Second / time.Duration(l.perSecond))
					time.Sleep(time.Until(now))
				}
				var path string
				path, body = l.appendEvents(body[:0], first, now)
				request = fmt.Appendf(request[:0], "POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\n", path, key)
				if l.idempotent {
					request = fmt.Appendf(request, "Idempotency-Key: %s\r\n", rand.Text())
				}
				request = fmt.Appendf(request, "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
				if err := exchange(conn, responses, request); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return publishers.Wait()
}

func exchange(conn net.Conn, responses *bufio.Reader, request []byte) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(responses, nil)
	if err != nil {
		return err
	}
	return accepted(response)
}

// appendEvents writes the request that begins with an event, and returns where it goes.
func (l *load) appendEvents(body []byte, first int, now time.Time) (path string, _ []byte) {
	workspace := func(event int) string { return l.ids[event%len(l.ids)] }
	if l.batch == 0 {
		l.sentAt[first] = now
		body = fmt.Appendf(body, `{`+l.members+`,"data":`, workspace(first))
		return fmt.Sprintf(l.publish, workspace(first)), append(l.payloads.append(body, first), '}')
	}
	body = append(body, `{"events":[`...)
	for event := first; event < min(first+l.batch, l.events); event++ {
		l.sentAt[event] = now
		body = fmt.Appendf(body, `{"workspace":%q,"type":"order.paid","data":`, workspace(event))
		body = append(l.payloads.append(body, event), "},"...)
	}
	return "/v1/events/batch", append(body[:len(body)-1], "]}"...)
}
