package cli

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/jsonenc"
)

// forwardState is what listen --forward keeps between runs. Its JSON is a storage format.
type forwardState struct {
	After   int64  `json:"after"`
	AfterID string `json:"after_id,omitempty"`
	// Secret was made up, because the endpoint's own cannot be read.
	Secret string `json:"secret,omitempty"`

	file string
}

// defaultStateFile returns a file of its own for each combination of names.
func defaultStateFile(names ...string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", usage("give --state, a file to keep the position in: %w", err)
	}
	digest := sha256.Sum256(jsonenc.Must(names))
	return filepath.Join(dir, "hookline", fmt.Sprintf("forward-%x.json", digest[:8])), nil
}

// loadForwardState reads a file. If there is none, the state starts after the given number.
func loadForwardState(file string, start int64) (*forwardState, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return &forwardState{After: start, file: file}, nil
	} else if err != nil {
		return nil, err
	}
	state := &forwardState{After: -1, file: file}
	if json.Unmarshal(content, state) != nil || state.After < 0 {
		return nil, fmt.Errorf("%s does not hold a position; remove it, or name another file with --state", file)
	}
	return state, nil
}

func (s *forwardState) position() client.Position {
	return client.Position{Sequence: s.After, ID: s.AfterID}
}

// advance saves a new position. The file is replaced whole, so that a kill cannot leave half of it.
func (s *forwardState) advance(to client.Position) error {
	s.After = to.Sequence
	s.AfterID = to.ID
	if err := os.MkdirAll(filepath.Dir(s.file), 0o700); err != nil {
		return err
	}
	partial := s.file + ".partial"
	if err := os.WriteFile(partial, jsonenc.Must(s), 0o600); err != nil {
		return err
	}
	return os.Rename(partial, s.file)
}
