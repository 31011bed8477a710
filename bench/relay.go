package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/hookline/hookline/signature"
)

// relayWidth is how many requests the relay has open to one endpoint.
const relayWidth = 8

var loopbackURL = regexp.MustCompile(`^https?://127\.0\.0\.1:\d+/`)

// relay is the baseline: the least that net/http can do to take an event, sign
// it and pass it on. It has no storage, keys, retries or log.
type relay struct {
	client     http.Client
	workspaces sync.Map // id → []relayEndpoint
}

type relayEndpoint struct {
	url    string
	bodies chan []byte
}

func serveRelay(ctx context.Context, address string) error {
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true, TLSClientConfig: trustReceivers()}
	r := &relay{client: http.Client{Timeout: 10 * time.Second, Transport: transport}}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/workspaces/{id}/endpoints", r.addEndpoint)
	mux.HandleFunc("POST /v1/workspaces/{id}/events", r.publish)
	server := &http.Server{Addr: address, Handler: mux}
	context.AfterFunc(ctx, func() { server.Close() })
	return server.ListenAndServe()
}

func (r *relay) endpoints(request *http.Request) []relayEndpoint {
	stored, _ := r.workspaces.Load(request.PathValue("id"))
	endpoints, _ := stored.([]relayEndpoint)
	return endpoints
}

func (r *relay) addEndpoint(w http.ResponseWriter, request *http.Request) {
	var in struct{ URL string }
	if json.NewDecoder(request.Body).Decode(&in) != nil || !loopbackURL.MatchString(in.URL) {
		http.Error(w, "give a loopback url", http.StatusBadRequest)
		return
	}
	e := relayEndpoint{url: in.URL, bodies: make(chan []byte, relayWidth)}
	for range relayWidth {
		go r.forward(e)
	}
	r.workspaces.Store(request.PathValue("id"), append(r.endpoints(request), e))
}

func (r *relay) publish(w http.ResponseWriter, request *http.Request) {
	var in struct {
		Type string
		Data json.RawMessage
	}
	if err := json.NewDecoder(request.Body).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body := fmt.Appendf(nil, `{"event":%q,"data":%s}`, in.Type, in.Data)
	for _, e := range r.endpoints(request) {
		e.bodies <- body
	}
	w.WriteHeader(http.StatusAccepted)
}

// forward drops what fails; the receivers notice.
func (r *relay) forward(e relayEndpoint) {
	for body := range e.bodies {
		request, err := http.NewRequest(http.MethodPost, e.url, bytes.NewReader(body))
		if err != nil {
			continue
		}
		message := signature.Message{ID: rand.Text(), Time: time.Now(), Body: body}
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Webhook-Id": {message.ID},
			"Webhook-Timestamp": {strconv.FormatInt(message.Time.Unix(), 10)},
			"Webhook-Signature": {signature.Standard.Sign(message, []byte(key))},
		}
		if response, err := r.client.Do(request); err == nil {
			_ = accepted(response)
		}
	}
}
