package demo

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hookline/hookline/signature"
)

const maxBody = 2 << 20

// receivers plays the customers' servers, each at a path of one loopback port.
type receivers struct {
	url    string
	routes *http.ServeMux
	server *http.Server

	mu  sync.Mutex // It keeps lines whole, and each receiver's statuses in order.
	out io.Writer
}

func listen(out io.Writer) (*receivers, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receivers{url: "http://" + listener.Addr().String(), routes: http.NewServeMux(), out: out}
	r.server = &http.Server{Handler: r.routes, ReadTimeout: 10 * time.Second}
	go func() { _ = r.server.Serve(listener) }() // It serves until close is called.
	return r, nil
}

func (r *receivers) close() { r.server.Close() }

// add starts a receiver that responds to genuine requests with each of an endpoint's statuses in turn, and returns its URL.
func (r *receivers) add(name string, verifier signature.Verifier, e endpoint) string {
	turn := 0
	r.routes.HandleFunc("POST /"+name, func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
		if err == nil {
			err = verifier.Verify(request.Header, body)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		now := time.Now().Format(time.TimeOnly)
		if err != nil {
			fmt.Fprintf(r.out, "%s  %-18s rejected: %v\n", now, name, err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var envelope struct{ Event string }
		_ = json.Unmarshal(body, &envelope) // The event is only needed for the line printed below.
		status := e.statuses[turn%len(e.statuses)]
		turn++
		shown := ""
		if e.transform != "" { // The user can edit it, so the body may hold anything.
			shown = fmt.Sprintf(", transformed to %#.200q", body)
		}
		fmt.Fprintf(r.out, "%s  %-18s %-20q verified, answered %d%s\n", now, name, envelope.Event, status, shown)
		w.WriteHeader(status)
		fmt.Fprintln(w, http.StatusText(status))
	})
	return r.url + "/" + name
}
