package testkit

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hookline/hookline/internal/measure"
)

// PeakMiB returns the most memory that the process has had resident.
func (c *Command) PeakMiB() float64 {
	c.t.Helper()
	return Must(measure.PeakMiB(c.PID()))(c.t)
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
