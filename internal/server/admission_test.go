package server

import (
	"math"
	"testing"
)

func TestRequestsNeverTakeEveryConnection(t *testing.T) {
	t.Parallel()
	for _, memory := range []int64{1, 128 << 20, 64 << 30, math.MaxInt64} {
		for _, files := range []int{50, 342, 1366, 1 << 20} {
			a := newAdmission(memory, files, nil)
			if a.maxRequests < 1 || a.maxRequests+a.maxIdle+a.maxWaiting >= a.maxConnections || a.maxConnections >= int64(files) {
				t.Errorf("%d bytes and %d files: %d requests and %d idle, of %d connections", memory, files, a.maxRequests, a.maxIdle, a.maxConnections)
			}
		}
	}
}

func TestTheHeadsOfAllConnectionsFitInHalfOfTheMemory(t *testing.T) {
	t.Parallel()
	for _, memory := range []int64{128 << 20, 1 << 30, 64 << 30} {
		if heads := newAdmission(memory, 1<<20, nil).maxConnections * maxHead; heads > memory/2 {
			t.Errorf("heads may take %d bytes of %d", heads, memory)
		}
	}
}
