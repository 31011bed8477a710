package rabbitmq

import (
	"bufio"
	"net"
	"sync"
)

const gatherSize = 32 << 10

// gatheringConn can put several messages in one system call, where the library makes one for each.
type gatheringConn struct {
	net.Conn

	mu        sync.Mutex
	buffer    *bufio.Writer // nil until it is first needed
	gatherers int
}

// gather holds back what is written until flush is called. The caller must not wait for a reply meanwhile.
func (c *gatheringConn) gather() (flush func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffer == nil {
		c.buffer = bufio.NewWriterSize(c.Conn, gatherSize)
	}
	c.gatherers++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.gatherers--
		if c.buffer.Flush() != nil {
			c.Close() // The library took those writes for done, and learns otherwise when its read fails.
		}
	}
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gatherers > 0 {
		return c.buffer.Write(p)
	}
	return c.Conn.Write(p)
}
