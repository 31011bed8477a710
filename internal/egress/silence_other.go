//go:build !unix

package egress

import (
	"errors"
	"net"
	"os"
	"time"
)

// isSilent reports that a connection is open and has nothing to read. Here that
// cannot be asked without a short wait.
func isSilent(socket net.Conn) bool {
	if socket.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return false
	}
	_, err := socket.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded) && socket.SetReadDeadline(time.Time{}) == nil
}
