package cli

import "testing"

type countingWriter struct{ writes, bytes int }

func (w *countingWriter) Write(p []byte) (int, error) {
	w.writes++
	w.bytes += len(p)
	return len(p), nil
}

func TestALongTableTakesFewWrites(t *testing.T) {
	var out countingWriter
	table := newTable(&out)
	for range 1000 {
		printRow(table, []string{"one", "two"})
	}
	if err := table.Flush(); err != nil || out != (countingWriter{writes: 3, bytes: 9000}) {
		t.Errorf("got %+v and %v, want 9,000 bytes in 3 writes", out, err)
	}
}
