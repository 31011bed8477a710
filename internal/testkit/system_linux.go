package testkit

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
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

// SmallDiskSize is the room on a small disk.
const SmallDiskSize = 4 << 20

// MountSmallDisk gives a folder little room, or skips the test where it may not.
func MountSmallDisk(t testing.TB, dir string) (grow func()) {
	t.Helper()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", SmallDiskSize)); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { Check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return func() { Check(t, unix.Mount("", dir, "", unix.MS_REMOUNT, "size=256m")) }
}
