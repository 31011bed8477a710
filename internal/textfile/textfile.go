// Package textfile reads the small files that settings name, such as secrets and certificates.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize holds the system's bundle of authorities several times over.
const maxSize = 4 << 20

// Read returns a file's text in UTF-8, obeying a byte-order mark. An error leaves out the path,
// which may be a secret that was given in its place.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case len(text) > maxSize:
		return nil, errors.New("the file is larger than 4 MiB")
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return nil, errors.New("the file must be text, saved as UTF-8")
	}
	return text, nil
}

func withoutPath(err error) error {
	if named, ok := errors.AsType[*os.PathError](err); ok {
		return named.Err
	}
	return err
}
