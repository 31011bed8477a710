package rabbitmq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/hookline/hookline/resource"
)

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"amqps://u:p%2Fw@Rabbit.example":    "https://rabbit.example:5671 u p/w /",
		"AMQP://u:pw@[::1]:1/%2F":           "tcp://[::1]:1 u pw /",
		"amqp://u:pw@rabbit.example/orders": "tcp://rabbit.example:5672 u pw orders",
	} {
		b, err := parseURL(raw)
		if err != nil {
			t.Fatalf("%s: %v", raw, err)
		}
		if got := strings.Join([]string{b.address.String(), b.username, b.password, b.virtualHost}, " "); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
	for _, raw := range []string{
		"", "amqp://rabbit.example", "amqp://u:secret@", "https://u:secret@rabbit.example", "amqp://u:secret/x@rabbit.example",
		"amqp://u:secret@rabbit.example:0", "amqps://u:secret@rabbit.example?cacertfile=ca.pem",
	} {
		if _, err := parseURL(raw); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want a refusal that does not quote it", raw, err)
		}
	}
}

func TestRightsQuoteNames(t *testing.T) {
	got := rights(resource.Destination{URL: "amqp://u:pw@rabbit.example/it's", Exchange: "a.b"}).Policy
	if want := `rabbitmqctl set_permissions -p 'it'\''s' USER '^$' '^a\.b$' '^$'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// script is a connection that says what it was given.
type script struct {
	net.Conn
	says io.Reader
}

func (s script) Read(p []byte) (int, error) { return s.says.Read(p) }
func (script) Close() error                 { return nil }

func frame(kind byte, fields ...any) []byte {
	var payload []byte
	for _, field := range fields {
		payload, _ = binary.Append(payload, binary.BigEndian, field)
	}
	head := binary.BigEndian.AppendUint32([]byte{kind, 0, 1}, uint32(len(payload)))
	return append(append(head, payload...), 0xCE)
}

func TestTheLibraryReadsOnlyWhatCouldBeAReply(t *testing.T) {
	ack := func(number uint64) []byte { return frame(methodFrame, basicAck, number, true) }
	header := func(size uint64) []byte { return frame(headerFrame, uint32(0), size, uint16(0)) }
	reopen := frame(methodFrame, channelOpenOK, uint32(0))
	for name, c := range map[string]struct {
		frames [][]byte
		want   error
	}{
		"confirms and a return":         {[][]byte{reopen, ack(bulkSize), header(1000), ack(2 * bulkSize)}, nil},
		"a confirm far ahead":           {[][]byte{ack(1 << 62)}, errNotAMQP},
		"one from the channel's past":   {[][]byte{ack(bulkSize), reopen, ack(2 * bulkSize)}, errNotAMQP},
		"one hidden in another frame":   {[][]byte{frame(methodFrame, method{85, 11}, byte(0xCE), ack(1<<62))}, errNotAMQP},
		"a return larger than was sent": {[][]byte{header(1001)}, errNotAMQP},
		"a method for consumers":        {[][]byte{frame(methodFrame, method{60, 60})}, errNotAMQP},
		"a string longer than it is":    {[][]byte{frame(methodFrame, channelOpenOK, uint32(1<<30))}, errNotAMQP},
		"a flood":                       {[][]byte{bytes.Repeat(ack(1), 10_000)}, errNotAMQP},
	} {
		said := bytes.Join(c.frames, nil)
		socket := newCheckedSocket(script{says: bytes.NewReader(said)})
		socket.expectReturnOf(1000)
		read, err := io.ReadAll(socket)
		if !errors.Is(err, c.want) || err == nil && !bytes.Equal(read, said) {
			t.Errorf("%s: read %d of %d bytes with the error %v, want %v", name, len(read), len(said), err, c.want)
		}
	}
}

func TestAClosedSocketGivesTheLibraryNoMoreFrames(t *testing.T) {
	ack := frame(methodFrame, basicAck, uint64(1), true)
	socket := newCheckedSocket(script{says: bytes.NewReader(bytes.Repeat(ack, 2))})
	if _, err := io.ReadFull(socket, make([]byte, len(ack))); err != nil {
		t.Fatal(err)
	}
	socket.Close()
	if read, err := io.ReadAll(socket); len(read) > 0 || !errors.Is(err, net.ErrClosed) {
		t.Errorf("read %d more bytes, with the error %v", len(read), err)
	}
}
