package webhook

import (
	"crypto/rand"
	"strings"
	"time"
)

// Source is an inbound URL that a provider posts to.
type Source struct {
	Key          int64
	ID           string
	WorkspaceKey int64
	WorkspaceID  string
	Provider     string
	Description  string
	Signing      Signing
	UpdatedAt    time.Time
}

// NewSourceID returns an id that cannot be guessed, unlike one made from a key.
func NewSourceID() string { return string(SourceID) + strings.ToLower(rand.Text()) }
