package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxPorts is how many hosts the receivers pose as.
const maxPorts = 100

// receivers stand in for the customers' servers. An endpoint's path is its number.
type receivers struct {
	workload
	payloads  payloads
	addresses []net.Addr
	queue     string // if there is a broker

	mu       sync.Mutex
	seen     []bool // by event and endpoint
	arrivals []arrival
	wrong    int // repeated, altered or misdirected
}

type arrival struct {
	event int
	at    time.Time
}

func listen(ctx context.Context, w workload, p payloads) (*receivers, error) {
	r := &receivers{workload: w, payloads: p, seen: make([]bool, w.events*w.fanOut)}
	if w.broker != nil {
		return r, r.consume(ctx)
	}
	for port := range min(w.workspaces, maxPorts) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		if w.https {
			listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate()}})
		}
		context.AfterFunc(ctx, func() { listener.Close() })
		r.addresses = append(r.addresses, listener.Addr())
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go r.serve(ctx, conn, port < w.hanging)
			}
		}()
	}
	return r, nil
}

// endpoints returns the bodies that make a workspace's endpoints.
func (r *receivers) endpoints(a api, workspace int) (bodies []string) {
	scheme := "http"
	if r.https {
		scheme = "https"
	}
	for i := range r.fanOut {
		if endpoint := workspace*r.fanOut + i; r.broker != nil {
			bodies = append(bodies, r.exchangeEndpoint(a, endpoint))
		} else {
			bodies = append(bodies, fmt.Sprintf(a.endpoint, fmt.Sprintf("%s://%s/%d", scheme, r.addresses[workspace%maxPorts], endpoint)))
		}
	}
	return bodies
}

func (r *receivers) serve(ctx context.Context, conn net.Conn, hang bool) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if hang {
		_, _ = io.Copy(io.Discard, conn) // until the sender gives up
		return
	}
	var body bytes.Buffer
	for requests := bufio.NewReader(conn); ; body.Reset() {
		request, err := http.ReadRequest(requests)
		if err == nil {
			_, err = body.ReadFrom(request.Body)
		}
		if err != nil {
			return
		}
		endpoint, _ := strconv.Atoi(request.URL.Path[1:]) // anything else counts as misdirected
		r.record(endpoint, body.Bytes())
		time.Sleep(r.delay)
		if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"); err != nil {
			return
		}
	}
}

func (r *receivers) record(endpoint int, body []byte) {
	event, intact := r.payloads.recognise(body)
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := event*r.fanOut + endpoint%r.fanOut
	if !intact || event >= r.events || event%r.workspaces != endpoint/r.fanOut || r.seen[slot] {
		r.wrong++
		return
	}
	r.seen[slot] = true
	r.arrivals = append(r.arrivals, arrival{event, time.Now()})
}

// await returns every healthy receiver's arrivals, in order of time.
func (r *receivers) await(ctx context.Context) ([]arrival, error) {
	expected := r.events * r.fanOut * (r.workspaces - r.hanging) / r.workspaces
	for complete := false; ; {
		time.Sleep(200 * time.Millisecond) // once more after the last, to see repeats
		r.mu.Lock()
		arrivals := r.arrivals
		wrong := r.wrong
		r.mu.Unlock()
		switch {
		case wrong > 0 || ctx.Err() != nil:
			return nil, fmt.Errorf("%d of %d deliveries arrived, and %d wrong ones", len(arrivals), expected, wrong)
		case complete:
			return arrivals, nil
		}
		complete = len(arrivals) == expected
	}
}
