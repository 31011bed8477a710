package server

import (
	"os"
	"runtime"
)

// fewestThreads is enough that some are free while a few workspaces' long computations run.
const fewestThreads = 8

// AddSpareThreads lets the process run more goroutines at once than a small machine has processors. Go makes a
// goroutine that has just woken wait behind those that compute, for 10 ms each, whereas the system runs a woken
// thread at once. That matters with SQLite, whose queries compute in this process. With PostgreSQL it would
// cost a tenth of the throughput.
//
// It does nothing under a container's CPU limit, which more threads would use up in bursts. Go shows no such limit
// on a machine with two processors or fewer, so there the variable GOMAXPROCS must be set to keep the threads away.
func AddSpareThreads() {
	if n := runtime.GOMAXPROCS(0); n == runtime.NumCPU() && n < fewestThreads && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(fewestThreads)
	}
}
