// Package pubsubtest stands in for Google's token server and for Pub/Sub's publish method, as their references describe them.
package pubsubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/hookline/hookline/resource"
)

const (
	project    = "acme-events"
	email      = "hookline@" + project + ".iam.gserviceaccount.com"
	maxRequest = 10 << 20
)

var privateKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// Message is one that a topic has taken.
type Message struct {
	Data        []byte            `json:"data"`
	Attributes  map[string]string `json:"attributes"`
	OrderingKey string            `json:"orderingKey"`
}

// Server has one project, with one service account that may publish to all its topics.
type Server struct {
	*httptest.Server

	mu      sync.Mutex
	topics  map[string][]Message
	tokens  []string
	granted int
	calls   int
}

// Start runs a server on loopback, which the caller must close.
func Start() *Server {
	s := &Server{topics: map[string][]Message{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", s.grant)
	mux.HandleFunc("POST /v1/projects/{project}/topics/{call}", s.publish)
	s.Server = httptest.NewServer(mux)
	return s
}

// KeyFile returns the service account's key as Google's console saves it, with a token URL of the caller's choice.
func KeyFile(tokenURL string) string {
	der, _ := x509.MarshalPKCS8PrivateKey(privateKey()) // It takes any RSA key.
	file, _ := json.MarshalIndent(map[string]string{
		"type": "service_account", "project_id": project, "client_email": email, "private_key_id": "0123abcd",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri":   tokenURL, "universe_domain": "googleapis.com",
	}, "", "  ")
	return string(file) + "\n"
}

// Topic makes a topic, and returns the settings that lead to it.
func (s *Server) Topic(name string) resource.Destination {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[name] = []Message{}
	return resource.Destination{Type: resource.DestinationPubSub, Topic: name, Endpoint: s.URL,
		ServiceAccountKey: KeyFile(s.URL + "/token")}
}

// Messages returns what a topic has taken, in order.
func (s *Server) Messages(topic string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.topics[topic])
}

// Counts returns how many tokens have been granted, and how many calls have tried to publish.
func (s *Server) Counts() (tokens, calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.granted, s.calls
}

// ExpireTokens ends every token that has been granted.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = nil
}

func (s *Server) grant(w http.ResponseWriter, r *http.Request) {
	var claims struct {
		Iss   string `json:"iss"`
		Aud   string `json:"aud"`
		Scope string `json:"scope"`
		Iat   int64  `json:"iat"`
		Exp   int64  `json:"exp"`
	}
	assertion, err := jwt.ParseSigned(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if err == nil {
		err = assertion.Claims(&privateKey().PublicKey, &claims)
	}
	if err != nil || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" ||
		claims.Iss != email || !strings.HasSuffix(claims.Aud, "/token") ||
		claims.Scope != "https://www.googleapis.com/auth/pubsub" || claims.Exp < time.Now().Unix() || claims.Exp-claims.Iat > 3600 {
		respond(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
		return
	}
	token := "ya29." + rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = append(s.tokens, token)
	s.granted++
	respond(w, http.StatusOK, map[string]any{"access_token": token, "expires_in": 3599, "token_type": "Bearer"})
}

func (s *Server) publish(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A part is not valid JSON.
	var request struct{ Messages []Message }
	malformed := json.Unmarshal(body, &request) != nil
	messages := request.Messages
	topic, isPublish := strings.CutSuffix(r.PathValue("call"), ":publish")

	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	switch {
	case len(body) > maxRequest:
		refuse(w, http.StatusBadRequest, "INVALID_ARGUMENT", "Request payload size exceeds the limit: 10485760 bytes.")
	case !slices.Contains(s.tokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		refuse(w, http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
	case r.PathValue("project") != project:
		refuse(w, http.StatusForbidden, "PERMISSION_DENIED", "User not authorized to perform this action.")
	case !isPublish || s.topics[topic] == nil:
		refuse(w, http.StatusNotFound, "NOT_FOUND", "Resource not found (resource="+topic+").")
	case malformed || len(messages) == 0 || len(messages) > 1000 || slices.ContainsFunc(messages, Message.invalid):
		refuse(w, http.StatusBadRequest, "INVALID_ARGUMENT", "One or more messages are not valid.")
	case slices.ContainsFunc(messages, func(m Message) bool { return m.OrderingKey != messages[0].OrderingKey }):
		refuse(w, http.StatusBadRequest, "FAILED_PRECONDITION", "All messages of a request must have the same ordering key.")
	default:
		var ids []string
		for _, m := range messages {
			s.topics[topic] = append(s.topics[topic], m)
			ids = append(ids, strconv.Itoa(len(s.topics[topic])))
		}
		respond(w, http.StatusOK, map[string]any{"messageIds": ids})
	}
}

func (m Message) invalid() bool {
	for name, value := range m.Attributes {
		if name == "" || len(name) > 256 || strings.HasPrefix(name, "goog") || len(value) > 1024 {
			return true
		}
	}
	return len(m.Data)+len(m.Attributes) == 0 || len(m.Attributes) > 100 || len(m.OrderingKey) > 1024
}

func refuse(w http.ResponseWriter, code int, status, message string) {
	respond(w, code, map[string]any{"error": map[string]any{"code": code, "status": status, "message": message}})
}

func respond(w http.ResponseWriter, code int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(document)
}
