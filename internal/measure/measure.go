// Package measure takes and sums up the figures that benchmarks report.
package measure

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Percentile returns the value that p in a hundred of the values come before,
// once they are sorted. There must be at least one, and p must be under 100.
func Percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

// Median returns the middle value, or the greater of the middle two.
func Median[T cmp.Ordered](values []T) T { return Percentile(values, 50) }

// PeakMiB returns the most memory that a process has had resident. It needs Linux's /proc.
func PeakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(peak, &kib); err != nil {
		return 0, fmt.Errorf("read the peak memory of process %d: %w", pid, err)
	}
	return kib / 1024, nil
}
