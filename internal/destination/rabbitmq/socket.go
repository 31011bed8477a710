package rabbitmq

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"sync/atomic"
)

var errNotAMQP = errors.New("the response is not what an AMQP 0-9-1 broker would send: check the URL's scheme and port")

const (
	frameHeadSize = 7 // its type, its channel and the size of its payload
	methodFrame   = 1
	headerFrame   = 2
	// maxMethodSize is the least that the protocol lets a frame be limited to. No reply to a publisher needs more.
	maxMethodSize = 4096
	// firstAllowance covers the handshake.
	firstAllowance = 64 << 10
)

// method is a class and a method within it.
type method [2]uint16

var (
	channelOpenOK = method{20, 11}
	basicAck      = method{60, 80}
	basicNack     = method{60, 120}
)

// layouts holds the fields of each method that a publisher may receive. A digit is that many bytes,
// s is a string with a length of one byte, and L is a string or a table with a length of four.
var layouts = map[method]string{
	{10, 10}:      "2LLL", // connection.start
	{10, 30}:      "8",    // connection.tune
	{10, 41}:      "s",    // connection.open-ok
	{10, 50}:      "2s4",  // connection.close
	{10, 51}:      "",     // connection.close-ok
	{10, 60}:      "s",    // connection.blocked
	{10, 61}:      "",     // connection.unblocked
	channelOpenOK: "L",
	{20, 20}:      "1",    // channel.flow
	{20, 40}:      "2s4",  // channel.close
	{20, 41}:      "",     // channel.close-ok
	{60, 50}:      "2sss", // basic.return
	basicAck:      "81",
	basicNack:     "81",
	{85, 11}:      "", // confirm.select-ok
}

// checkedSocket lets the library read only what could be a reply to what it wrote. The library trusts its broker:
// it collects a returned message of any size, and counts up to whatever number a confirm names. Any customer's
// broker could therefore take the server's memory, or a processor for ever.
type checkedSocket struct {
	gatheringConn
	allowance   atomic.Int64 // how much more may be read
	largestBody atomic.Int64
	violated    atomic.Bool
	closed      atomic.Bool

	// The remaining fields belong to the library's one reader.
	reader    *bufio.Reader
	unread    int               // of the frame that was last checked
	confirmed map[uint16]uint64 // the highest number, by channel
}

func newCheckedSocket(conn net.Conn) *checkedSocket {
	s := &checkedSocket{reader: bufio.NewReaderSize(conn, frameHeadSize+maxMethodSize), confirmed: map[uint16]uint64{}}
	s.Conn = conn
	s.allowance.Store(firstAllowance)
	return s
}

// expectReturnOf must be told the size of each body before it is written.
func (s *checkedSocket) expectReturnOf(size int) {
	for {
		largest := s.largestBody.Load()
		if int64(size) <= largest || s.largestBody.CompareAndSwap(largest, int64(size)) {
			return
		}
	}
}

// violation returns errNotAMQP if a read failed with it. The library keeps only an error's text.
func (s *checkedSocket) violation() error {
	if s.violated.Load() {
		return errNotAMQP
	}
	return nil
}

// Write allows for a return of what is written, and as much again for confirms and heartbeats.
func (s *checkedSocket) Write(p []byte) (int, error) {
	s.allowance.Add(2 * int64(len(p)))
	return s.gatheringConn.Write(p)
}

// Close also gives up the frames that are buffered. The library waits seconds over each return that nobody takes,
// and attempts wait for the library, so those frames could otherwise keep an attempt or a shutdown for minutes.
func (s *checkedSocket) Close() error {
	s.closed.Store(true)
	return s.gatheringConn.Close()
}

func (s *checkedSocket) Read(p []byte) (int, error) {
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	if s.unread == 0 {
		if err := s.checkFrame(); err != nil {
			s.violated.Store(errors.Is(err, errNotAMQP))
			return 0, err
		}
	}
	n, err := s.reader.Read(p[:min(len(p), s.unread)])
	s.unread -= n
	return n, err
}

func (s *checkedSocket) checkFrame() error {
	head, err := s.reader.Peek(frameHeadSize)
	if err != nil {
		return err
	}
	kind, channel, size := head[0], binary.BigEndian.Uint16(head[1:]), int64(binary.BigEndian.Uint32(head[3:]))
	whole := frameHeadSize + size + 1
	if size > frameSize || kind == methodFrame && size > maxMethodSize || s.allowance.Add(-whole) < 0 {
		return errNotAMQP
	}
	start, err := s.reader.Peek(frameHeadSize + int(min(size, maxMethodSize)))
	if err != nil {
		return err
	}
	payload := start[frameHeadSize:]
	if kind == methodFrame && !s.admitsMethod(channel, payload) || kind == headerFrame && !s.admitsHeader(payload) {
		return errNotAMQP
	}
	s.unread = int(whole)
	return nil
}

func (s *checkedSocket) admitsHeader(payload []byte) bool {
	return len(payload) >= 12 && binary.BigEndian.Uint64(payload[4:]) <= uint64(s.largestBody.Load())
}

func (s *checkedSocket) admitsMethod(channel uint16, payload []byte) bool {
	if len(payload) < 4 {
		return false
	}
	m := method{binary.BigEndian.Uint16(payload), binary.BigEndian.Uint16(payload[2:])}
	fields := payload[4:]
	// The library ignores a method's stated size, so fields that ended early could hide another frame behind them.
	if layout, known := layouts[m]; !known || !fills(layout, fields) {
		return false
	}
	switch m {
	case channelOpenOK:
		delete(s.confirmed, channel)
	case basicAck, basicNack:
		number := binary.BigEndian.Uint64(fields)
		if number > s.confirmed[channel]+bulkSize {
			return false
		}
		s.confirmed[channel] = max(s.confirmed[channel], number)
	}
	return true
}

// fills reports whether fields are exactly as long as their layout and their own lengths say.
func fills(layout string, fields []byte) bool {
	for _, field := range layout {
		var size int64
		switch {
		case field == 's' && len(fields) >= 1:
			size = 1 + int64(fields[0])
		case field == 'L' && len(fields) >= 4:
			size = 4 + int64(binary.BigEndian.Uint32(fields))
		case field >= '1' && field <= '9':
			size = int64(field - '0')
		}
		if size == 0 || size > int64(len(fields)) {
			return false
		}
		fields = fields[size:]
	}
	return len(fields) == 0
}
