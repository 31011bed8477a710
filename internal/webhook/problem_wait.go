package webhook

import (
	"math"
	"net/http"
	"strconv"

	"github.com/hookline/hookline/resource"
)

// SetRetryAfter tells a caller when to come back, if the problem is one that passes.
func SetRetryAfter(header http.Header, problem *resource.Problem) {
	if problem.Status == http.StatusServiceUnavailable || problem.Status == http.StatusTooManyRequests {
		header.Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(problem.RetryAfter.Seconds())))))
	}
}
