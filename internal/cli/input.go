package cli

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"

	"github.com/mattn/go-isatty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookline/hookline/internal/config"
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

// checkJSON refuses text that no server would take as JSON.
func checkJSON(text []byte) error { return webhook.CheckJSON(text, config.MaxDepth, 1) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
