package chat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/destination"
)

// A summary is short enough to take in at a glance. Its lengths are in characters.
const (
	maxFields      = 20
	maxDepth       = 4
	maxNameLength  = 100
	maxValueLength = 300
)

// summarize returns the message for an event that has no transform: a line for each of its first fields.
func summarize(m destination.Message) text {
	title := oneLine(m.Type, maxNameLength)
	if m.Subject != "" {
		title += " · " + oneLine(m.Subject, maxNameLength)
	}
	var s summary
	if data := bytes.TrimPrefix(m.Data, []byte("\uFEFF")); json.Valid(data) {
		s.add("", gjson.ParseBytes(data), 0)
	} else { // A provider's body may be of any kind.
		s.lines = []string{oneLine(string(data), maxValueLength)}
	}
	return text{title: title, body: strings.Join(s.lines, "\n"), footer: m.ID}
}

type summary struct{ lines []string }

// add lists a value under its path, and reports whether there is room for more.
func (s *summary) add(path string, value gjson.Result, depth int) (more bool) {
	if len(s.lines) == maxFields {
		s.lines = append(s.lines, ellipsis)
		return false
	}
	inner := 0
	if value.Type == gjson.JSON && depth < maxDepth {
		for name, item := range value.ForEach {
			step := fmt.Sprintf("[%d]", inner)
			if value.IsObject() {
				step = "." + oneLine(name.Str, maxNameLength)
			}
			if inner++; !s.add(path+step, item, depth+1) {
				return false
			}
		}
	}
	switch {
	case inner > 0:
	case path != "":
		s.lines = append(s.lines, strings.TrimPrefix(path, ".")+": "+oneLine(plainValue(value), maxValueLength))
	case value.Type != gjson.JSON: // Data that is empty needs no line.
		s.lines = append(s.lines, oneLine(plainValue(value), maxValueLength))
	}
	return true
}

// oneLine keeps a value from passing for further fields.
func oneLine(s string, length int) string {
	return strings.Join(strings.Fields(printable(clip(s, length))), " ")
}
