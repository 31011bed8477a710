package egress

import (
	"bufio"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	accepted = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	refused  = "HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n"
)

func answerEach(conn net.Conn, answer string) {
	for readRequest(conn) {
		say(conn, answer)
	}
}

func TestAnAnswerNobodyAskedForIsNotTheNextOne(t *testing.T) {
	for name, words := range map[string]struct{ together, later string }{
		"with the answer": {together: accepted},
		"while idle":      {later: accepted},
		"a goodbye":       {later: "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"},
		"a blank line":    {later: "\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{Allow: loopback})
			var connections atomic.Int64
			idle, said := make(chan struct{}), make(chan struct{})
			origin := "http://" + r.listen(func(conn net.Conn) {
				if connections.Add(1) == 1 {
					readRequest(conn)
					say(conn, accepted+words.together)
					<-idle
					say(conn, words.later)
					close(said)
				}
				answerEach(conn, refused)
			})
			wantSuccess(t, r.send(origin))
			close(idle)
			<-said
			wantFailure(t, r.send(origin), webhook.CauseStatus, "500")
			wantEqual(t, "connections", connections.Load(), 2)
		})
	}
}

func TestLargeRequests(t *testing.T) {
	large := func(req *Request) { req.Body = make([]byte, 32<<20) } // more than the sockets hold

	t.Run("share a connection", func(t *testing.T) {
		r := newRig(t, Options{Allow: loopback})
		origin := "http://" + r.listen(func(conn net.Conn) { answerEach(conn, accepted) })
		for range 2 {
			wantSuccess(t, r.send(origin, func(req *Request) { req.Body = make([]byte, 2*writeBufferSize) }))
		}
		wantEqual(t, "connections", len(r.dials()), 1)
	})
	t.Run("may be answered unread", func(t *testing.T) {
		r := newRig(t, Options{Allow: loopback})
		got := r.send("http://"+r.listen(func(conn net.Conn) {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			say(conn, "HTTP/1.1 413 Content Too Large\r\nContent-Length: 0\r\n\r\n")
			<-t.Context().Done()
		}), large)
		wantFailure(t, got, webhook.CauseStatus, "413")
		r.waitForOpen(0)
	})
	t.Run("end at the deadline", func(t *testing.T) {
		r := newRig(t, Options{Allow: loopback})
		got := r.send("http://"+r.listen(func(net.Conn) { <-t.Context().Done() }), large, within(300*time.Millisecond))
		wantFailure(t, got, webhook.CauseTimeout, "deadline")
		r.waitForOpen(0)
	})
}
