package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

// standardInput is the name of a file that is standard input.
const standardInput = "-"

// open opens a file, or standard input. Reading the latter ends with ctx, so
// that an interrupt is obeyed while a pipe or a person is silent.
func (t Terminal) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name != standardInput {
		return os.Open(name)
	}
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(w, t.In)
		w.CloseWithError(err)
	}()
	return r, nil
}

// read returns a file's bytes as they are.
func (t Terminal) read(ctx context.Context, name string) ([]byte, error) {
	file, err := t.open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// readText returns a file's text, without the white space around it.
func (t Terminal) readText(ctx context.Context, name string) ([]byte, error) {
	content, err := t.read(ctx, name)
	if err == nil {
		content, err = io.ReadAll(asText(bytes.NewReader(content)))
	}
	return bytes.TrimSpace(content), err
}

// asText obeys a byte-order mark, and otherwise changes nothing.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop))
}

// line is a line of a JSON Lines file.
type line struct {
	number int
	text   []byte
}

// maxLine is the most that a server can be set to take.
const maxLine = 512 << 20

// lines yields the lines that are not blank. An error ends it.
func lines(r io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		scanner := bufio.NewScanner(asText(r))
		scanner.Buffer(make([]byte, 64<<10), maxLine)
		number := 1
		for ; scanner.Scan(); number++ {
			text := bytes.TrimRight(scanner.Bytes(), " \t\r")
			if len(text) > 0 && !yield(line{number, bytes.Clone(text)}, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(line{number: number}, err)
		}
	}
}

// maxDepth is the deepest data that a server can be set to take.
const maxDepth = 5000

// checkJSON refuses text that is not one JSON value.
func checkJSON(text []byte) error { return webhook.CheckJSON(text, maxDepth, 1) }

// moment is a flag's time, given as such or as a distance from now.
type moment struct{ time.Time }

// UnmarshalText implements [encoding.TextUnmarshaler]. A length of time is that long ago.
func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = parseMoment(string(text), -1)
	return err
}

// deadline is a moment for which a length of time lies ahead.
type deadline struct{ time.Time }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *deadline) UnmarshalText(text []byte) (err error) {
	d.Time, err = parseMoment(string(text), 1)
	return err
}

func parseMoment(text string, direction time.Duration) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	distance, err := profile.ParseDuration(text)
	if err != nil {
		return time.Time{}, errors.New("must look like 90m, 7d, 2027-01-01 (in UTC) or 2027-01-01T12:00:00Z")
	}
	return time.Now().Add(direction * distance), nil
}

// parseHeaders reads headers in the form "Name: value". Names keep their spelling.
func parseHeaders(given []string) (http.Header, error) {
	header := http.Header{}
	for _, text := range given {
		name, value, ok := strings.Cut(text, ":")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, usage(`--header: must look like "Name: value"`)
		}
		header[name] = append(header[name], strings.TrimSpace(value))
	}
	return header, nil
}
