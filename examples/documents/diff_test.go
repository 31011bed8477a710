package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
)

func TestDiff(t *testing.T) {
	// numbered returns 1,000 lines, with every tenth of the first ones edited.
	numbered := func(edits int) string {
		lines := make([]string, 1000)
		for i := range lines {
			lines[i] = fmt.Sprint(i)
		}
		for i := range edits {
			lines[10*i] += "!"
		}
		return strings.Join(lines, "\n")
	}
	for _, c := range []struct{ name, before, after, want string }{
		{"appended", "a", "a\nb", `{"type":"lines","additions":1,"deletions":0,"preview":["+b"]}`},
		{"emptied", "a\n", "", `{"type":"lines","additions":0,"deletions":1,"preview":["-a"]}`},
		{"a long line", "", strings.Repeat("é", 300), `{"type":"lines","additions":1,"deletions":0,"preview":["+` + strings.Repeat("é", 200) + `"]}`},
		{"the largest", numbered(0), numbered(50),
			`{"type":"lines","additions":50,"deletions":50,"preview":["-0","+0!","-10","+10!","-20","+20!","-30","+30!","-40","+40!"]}`},
		{"very large", numbered(0), numbered(50) + "\nx",
			`{"type":"summary","additions":null,"deletions":null,"truncated":true,"old_lines":1000,"new_lines":1001}`},
		{"very large, from nothing", "", numbered(0),
			`{"type":"summary","additions":null,"deletions":null,"truncated":true,"old_lines":0,"new_lines":1000}`},
	} {
		testkit.Equal(t, c.name, string(testkit.Must(json.Marshal(diffOf(c.before, c.after)))(t)), c.want)
	}
}
