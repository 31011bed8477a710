package egress

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

func TestHangingAAAAFallsBackToA(t *testing.T) {
	var r rig
	abandoned := make(chan struct{}, maxDials)
	r = newRig(t, Options{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "[") {
			return r.fakeNetwork.dial(ctx, network, address)
		}
		<-ctx.Done()
		abandoned <- struct{}{}
		return nil, ctx.Err()
	}})
	var records []string
	for i := range 2 * maxDials {
		records = append(records, fmt.Sprintf("2606:4700::%x", i+1))
	}
	r.setRecords("hooks.test", append(records, publicIP)...)
	r.route(publicIP+":80", r.serve(ok).Listener)

	wantSuccess(t, r.send("http://hooks.test", under(Policy{PublicHTTP: true})))
	<-abandoned
}

func TestFailedAddressGivesWayToTheNext(t *testing.T) {
	r := newRig(t, Options{Allow: networks("10.0.0.0/8")})
	r.setRecords("hooks.test", "10.0.0.1", "10.0.0.2", "10.0.0.3")
	r.route("10.0.0.3:80", r.serve(ok).Listener)
	wantSuccess(t, r.send("http://hooks.test"))
}

func TestLosingDialIsClosed(t *testing.T) {
	var r rig
	late := make(chan struct{})
	r = newRig(t, Options{Allow: loopback, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "127.0.0.1:80" {
			<-ctx.Done()
			defer close(late)
		}
		return r.fakeNetwork.dial(t.Context(), network, "127.0.0.2:80")
	}})
	r.setRecords("hooks.test", "127.0.0.1", "127.0.0.2")
	r.route("127.0.0.2:80", r.serve(ok).Listener)
	wantSuccess(t, r.send("http://hooks.test"))
	<-late
	r.waitForOpen(1)
}

func TestDialFailures(t *testing.T) {
	send := func(errno syscall.Errno) webhook.Outcome {
		r := newRig(t, Options{Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			if strings.HasPrefix(address, "[") {
				return nil, syscall.ENETUNREACH
			}
			return nil, &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
		}})
		r.setRecords("hooks.test", "2606:4700::1", publicIP)
		return r.send("https://hooks.test")
	}
	wantFailure(t, send(syscall.ECONNREFUSED), webhook.CauseRefused, "refused")
	wantFailure(t, send(syscall.EHOSTUNREACH), webhook.CauseNetwork, "could not be reached")
	wantFailure(t, send(syscall.ETIMEDOUT), webhook.CauseTimeout, "connecting")
	wantLocal(t, send(syscall.EMFILE), "file descriptors")
}

func TestDialEndsWithTheRequest(t *testing.T) {
	r := newRig(t, Options{Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	wantFailure(t, r.send("https://"+publicIP, within(500*time.Millisecond)), webhook.CauseTimeout, "connecting")
}

func TestHandshakeEndsWithTheRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Allow: loopback})
	wantFailure(t, r.send("https://"+r.listen(ignore), within(2*time.Second)), webhook.CauseTimeout, "handshake")
	wantEqual(t, "open sockets", r.open.Load(), 0)
}
