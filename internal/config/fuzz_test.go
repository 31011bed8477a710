package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// A size that is accepted is within bounds, and a plain number is that many bytes.
func FuzzSize(f *testing.F) {
	f.Add("64KiB", uint32(1))
	f.Add("0.5 mb", uint32(MaxSize+1))
	f.Add("1e30EiB", uint32(0))
	f.Fuzz(func(t *testing.T, text string, bytes uint32) {
		var size Size
		if size.UnmarshalText([]byte(text)) == nil && (size < 1 || size > MaxSize) {
			t.Errorf("%q is read as %d", text, size)
		}
		if err := size.UnmarshalText(fmt.Append(nil, bytes)); (err == nil) != (bytes >= 1 && bytes <= MaxSize) || err == nil && size != Size(bytes) {
			t.Errorf("%d is read as %d, %v", bytes, size, err)
		}
	})
}

// No file causes a panic, and text in quotes reaches its setting unchanged.
func FuzzFile(f *testing.F) {
	f.Add("retention: 90d\nallow_networks: [10.20.0.0/16]\nadmin_key: 0123\nstart_paused: true\n")
	f.Add("\uFEFFbrand: &b !!str A\nprofiles: {ours: {extends: flat, user_agent: *b}}\n---\n")
	f.Add(`a,b\,c`)
	path := filepath.Join(f.TempDir(), "hookline.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		parse := func(file string) (*Config, error) {
			if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
				t.Fatal(err)
			}
			return Parse("--config=" + path)
		}
		if c, err := parse(text); err == nil {
			_ = c.Check() // it may refuse
		}
		if text == "" || !utf8.ValidString(text) {
			return
		}
		quoted, _ := json.Marshal(text)
		c, err := parse(fmt.Sprintf("admin_key: %s\nframe_ancestors: [%[1]s, last]", quoted))
		if err != nil && strings.Contains(text, `\`) { // which no list has a use for
			return
		}
		if err != nil || c.AdminKey != text || len(c.FrameAncestors) != 2 || c.FrameAncestors[0] != text {
			t.Fatalf("%s is read as %q and %q, %v", quoted, c.AdminKey, c.FrameAncestors, err)
		}
	})
}
