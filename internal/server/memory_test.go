package server

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestAvailableMemory(t *testing.T) {
	const groups, top, machine = "proc/self/cgroup", "sys/fs/cgroup/", 4 << 20
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no limit":    {map[string]string{groups: "0::/a\n", top + "a/memory.max": "max\n"}, machine},
		"a container": {map[string]string{groups: "0::/\n", top + "memory.max": "1000\n"}, 1000},
		"a lower limit above": {map[string]string{groups: "0::/a/b:c\n",
			top + "a/b:c/memory.max": "3000\n", top + "a/memory.max": "2000\n", top + "other/memory.max": "1\n"}, 2000},
		"version 1 in a container": {map[string]string{groups: "5:cpu,cpuacct:/x\n4:memory:/docker/1\n0::/\n", top + "memory/memory.limit_in_bytes": "1000\n"}, 1000},
		"version 1 with no limit":  {map[string]string{groups: "4:memory:/\n", top + "memory/memory.limit_in_bytes": "9223372036854771712\n"}, machine},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:       4096 kB\nMemFree:        1024 kB\n")}}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := availableMemory(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
	if got := availableMemory(fstest.MapFS{}); got != math.MaxInt64 {
		t.Errorf("another system: got %d", got)
	}
}
