//go:build !unix

package egress

import (
	"net"
	"time"
)

// isSilent reports that a connection is open and has nothing to read. Here that
// cannot be asked without a short wait.
func isSilent(socket net.Conn) bool { return isSilentUntil(socket, time.Now().Add(time.Millisecond)) }
