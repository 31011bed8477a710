package store

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// micros is the stored form of a time.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// instant scans a stored time. NULL and 0 are the zero time.
type instant struct{ *time.Time }

func (i instant) Scan(src any) error {
	*i.Time = time.Time{}
	if stored, _ := src.(int64); stored != 0 {
		*i.Time = time.UnixMicro(stored).UTC()
	}
	return nil
}

// toJSON is the stored form of a list.
func toJSON(value any) string {
	encoded, _ := json.Marshal(value) // callers pass plain data
	return string(encoded)
}

// fromJSON scans what toJSON made.
type fromJSON struct{ into any }

func (j fromJSON) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("expected JSON text, found %T", src)
	}
	return json.Unmarshal([]byte(text), j.into)
}

// storable makes text that came from outside, such as an error that quotes a
// receiver, acceptable to both engines.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// nullable returns nil for the zero value, which the API shows as null.
func nullable[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// shown cuts a time to the precision that the API gives.
func shown(t time.Time) time.Time { return t.Truncate(time.Millisecond) }
