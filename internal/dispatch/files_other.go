//go:build !unix

package dispatch

// fileLimit returns how many connections the process can count on.
func fileLimit() int { return 16384 }
