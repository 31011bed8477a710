package testkit

import (
	"fmt"
	"os"
	"strings"
)

// PeakMiB returns the most memory that the process has had resident.
func (c *Command) PeakMiB() float64 {
	c.t.Helper()
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID())))(c.t)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	Must(fmt.Sscan(peak, &kib))(c.t)
	return kib / 1024
}
