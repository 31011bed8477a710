package share

import "runtime"

var processors = runtime.GOMAXPROCS(0)

// Processors returns how many processors' time there is to share.
// GOMAXPROCS says so only at the start, since a server may raise it.
func Processors() int { return processors }
