package sdk

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/receive"
	"github.com/hookline/hookline/resource"
)

type batchEntry struct {
	ID          string            `json:"id"`
	Type        string            `json:"type"`
	Sequence    int64             `json:"sequence"`
	Body        []byte            `json:"body_base64"`
	ContentType string            `json:"content_type"`
	Headers     map[string]string `json:"headers"`
}

// sentBatch has a server send one batch of awkward bodies, and returns it with what it should be split into.
func sentBatch(t *testing.T, profile string) (secret string, request testkit.Request, entries []batchEntry) {
	s, receiver := testkit.SQLite(t).Start(), testkit.NewReceiver(t)
	s.Workspace("acme", profile)
	source := testkit.Must(s.Client.CreateSource(t.Context(), "acme", resource.SourceInput{Provider: "github", SigningSecret: "a-token"}))(t)
	entries = []batchEntry{
		{ContentType: "application/json", Body: []byte(`{"z":9007199254740993, "a":1.10,"body":["é\"},{\\",{"body":[]}]}`)},
		{ContentType: "application/x-www-form-urlencoded", Body: []byte("a=1&b=%22")},
		{ContentType: "application/octet-stream", Body: []byte("\xff\x00\xfb\xef")},
		{ContentType: "application/json", Body: []byte(`"YQ=="`)},
	}
	endpoint := s.EndpointWith("acme", resource.EndpointInput{URL: &receiver.URL, Sources: []string{source.ID},
		Batch: &resource.EndpointBatch{MaxEvents: len(entries), MaxWait: 300}})
	for _, e := range entries {
		mac := hmac.New(sha256.New, []byte("a-token"))
		mac.Write(e.Body)
		s.Call(http.MethodPost, testkit.Must(url.Parse(source.URL))(t).Path, string(e.Body), "Content-Type", e.ContentType,
			"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "push")
	}
	request = receiver.Wait(1)[0]
	deliveries := s.Deliveries("acme")
	slices.Reverse(deliveries)
	for i, d := range deliveries {
		entries[i].ID = d.ID
		entries[i].Type = d.EventType
		entries[i].Sequence = d.Sequence
		entries[i].Headers = map[string]string{"X-GitHub-Event": "push"}
	}
	return endpoint.SigningSecret, request, entries
}

// batchSample returns the name of a file that holds a sent batch.
func batchSample(t *testing.T) string {
	secret, request, entries := sentBatch(t, "flat")
	sample := map[string]any{"secret": secret, "body": string(request.Body), "entries": entries,
		"headers": map[string]string{"X-Hookline-Signature": request.Header.Get("X-Hookline-Signature")}}
	return testkit.WriteFile(t, "batch.json", string(testkit.Must(json.Marshal(sample))(t)))
}

func TestReceiveSplitsBodiesThatAreNotJSON(t *testing.T) {
	t.Parallel()
	secret, sent, want := sentBatch(t, "standard")
	testkit.Equal(t, "bodies in base64", bytes.Count(sent.Body, []byte(`"encoding":"base64"`)), 2)
	var got []batchEntry
	handler := receive.Handler{Provider: receive.Standard(secret), Batches: true,
		Handle: func(_ context.Context, e receive.Event) error {
			got = append(got, batchEntry{e.ID, e.Type, int64(len(got) + 1), e.Body, e.ContentType, e.Metadata})
			return nil
		}}
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(sent.Body))
	request.Header = sent.Header
	handler.ServeHTTP(httptest.NewRecorder(), request)
	testkit.Equal(t, "the events", got, want)
}
