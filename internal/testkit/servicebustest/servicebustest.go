// Package servicebustest stands in for the sending half of Azure Service Bus's REST API, as its reference describes it.
package servicebustest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hookline/hookline/resource"
)

const (
	// Key is that of the one shared access policy.
	Key     = "c3RhbmQtaW4ta2V5K2Zvci90ZXN0cy1vbmx5LTEyMzQ="
	keyName = "hookline"

	maxRequest = 256 << 10
	maxID      = 128
)

// requestHeaders are those that do not become properties.
var requestHeaders = []string{"Accept-Encoding", "Authorization", "Brokerproperties", "Content-Length", "Content-Type",
	"User-Agent", "X-Ms-Retrypolicy"}

// Message is one that a queue has taken. The properties of one that came by itself include its content-type.
type Message struct {
	Body             string
	BrokerProperties struct{ MessageID, SessionID, Label string }
	UserProperties   map[string]string
}

// Server is a namespace in the Standard tier. Its queues are partitioned, need sessions, and detect duplicates.
type Server struct {
	*httptest.Server

	mu     sync.Mutex
	queues map[string][]Message
	calls  int
}

// Start runs a server on loopback, which the caller must close.
func Start() *Server {
	s := &Server{queues: map[string][]Message{}}
	s.Server = httptest.NewServer(http.HandlerFunc(s.send))
	return s
}

// Queue makes a queue, and returns the settings that lead to it.
func (s *Server) Queue(name string) resource.Destination {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues[name] = []Message{}
	return resource.Destination{Type: resource.DestinationServiceBus, Queue: name,
		ConnectionString: "Endpoint=" + s.URL + "/;SharedAccessKeyName=" + keyName + ";SharedAccessKey=" + Key}
}

// Messages returns what a queue has taken, in order.
func (s *Server) Messages(queue string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queues[queue])
}

// Calls returns how many requests have come.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *Server) send(w http.ResponseWriter, r *http.Request) {
	body, readErr := io.ReadAll(r.Body)
	messages, err := parse(r.Header, body)
	queue, isSend := strings.CutSuffix(r.URL.Path[1:], "/messages")

	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	switch {
	case !authorized(r):
		refuse(w, http.StatusUnauthorized, "InvalidSignature: The token has an invalid signature.")
	case r.Method != http.MethodPost || !isSend || s.queues[queue] == nil:
		refuse(w, http.StatusGone, "The messaging entity could not be found.")
	case len(body) > maxRequest:
		refuse(w, http.StatusRequestEntityTooLarge, "The message is too large.")
	case readErr != nil || err != nil || len(messages) == 0 || len(messages) > 100 || slices.ContainsFunc(messages, Message.invalid):
		refuse(w, http.StatusBadRequest, "The request is not valid.")
	case slices.ContainsFunc(messages, messages[0].hasOtherSession):
		refuse(w, http.StatusBadRequest, "A batch for a partitioned entity must have one SessionId.")
	default:
		for _, m := range messages {
			if !slices.ContainsFunc(s.queues[queue], m.repeats) {
				s.queues[queue] = append(s.queues[queue], m)
			}
		}
		w.WriteHeader(http.StatusCreated)
	}
}

func parse(header http.Header, body []byte) (messages []Message, err error) {
	if header.Get("Content-Type") == "application/vnd.microsoft.servicebus.json" {
		err = json.Unmarshal(body, &messages)
		return messages, err
	}
	m := Message{Body: string(body), UserProperties: map[string]string{"content-type": header.Get("Content-Type")}}
	for name := range header {
		if slices.Contains(requestHeaders, name) {
			continue
		}
		var value string
		if err := json.Unmarshal(latin1(header.Get(name)), &value); err != nil {
			return nil, err
		}
		m.UserProperties[strings.ToLower(name)] = value
	}
	err = json.Unmarshal(latin1(header.Get("BrokerProperties")), &m.BrokerProperties)
	return []Message{m}, err
}

// latin1 reads a header as a server that takes each byte for a character does.
func latin1(value string) (text []byte) {
	for _, b := range []byte(value) {
		text = utf8.AppendRune(text, rune(b))
	}
	return text
}

func (m Message) invalid() bool {
	p := m.BrokerProperties
	return p.SessionID == "" || utf8.RuneCountInString(p.SessionID) > maxID || len(p.MessageID) > maxID
}

func (m Message) hasOtherSession(other Message) bool {
	return m.BrokerProperties.SessionID != other.BrokerProperties.SessionID
}

func (m Message) repeats(earlier Message) bool {
	return m.BrokerProperties.MessageID != "" && m.BrokerProperties.MessageID == earlier.BrokerProperties.MessageID
}

// authorized checks a shared access signature, which covers the resource as the token spells it and the expiry.
func authorized(r *http.Request) bool {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "SharedAccessSignature ")
	fields, _ := url.ParseQuery(token)
	expiry, _ := strconv.ParseInt(fields.Get("se"), 10, 64)
	_, spelled, _ := strings.Cut("&"+token, "&sr=")
	spelled, _, _ = strings.Cut(spelled, "&")
	mac := hmac.New(sha256.New, []byte(Key))
	fmt.Fprintf(mac, "%s\n%d", spelled, expiry)
	return fields.Get("skn") == keyName && expiry > time.Now().Unix() &&
		strings.HasPrefix(strings.ToLower("http://"+r.Host+r.URL.Path), fields.Get("sr")) &&
		fields.Get("sig") == base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func refuse(w http.ResponseWriter, code int, detail string) {
	w.Header().Set("Content-Type", "application/xml; charset=utf-8")
	w.WriteHeader(code)
	fmt.Fprintf(w, "<Error><Code>%d</Code><Detail>%s</Detail></Error>", code, detail)
}
