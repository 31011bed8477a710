package main

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hookline/hookline/receive"
)

// TestMain fixes the seed. Try others with -rapid.seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestMirrorIsRightInAnyOrderAndRepetition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, events := randomHistory(t)
		repeats := rapid.SliceOf(rapid.SampledFrom(events)).Draw(t, "repeats")
		m := newMirror()
		for _, e := range rapid.Permutation(slices.Concat(events, repeats)).Draw(t, "order") {
			body, _ := json.Marshal(map[string]any{"data": e.data})
			if err := m.apply(t.Context(), receive.Event{Type: e.name, Body: body}); err != nil {
				t.Fatal(err)
			}
		}
		if got := m.snapshot(); !maps.Equal(got, w.pages) {
			t.Fatalf("the mirror has %v, the wiki %v", got, w.pages)
		}
	})
}

// randomHistory creates, edits and perhaps deletes a few pages.
func randomHistory(t *rapid.T) (w *wiki, events []event) {
	w = newWiki()
	word := rapid.Ptr(rapid.SampledFrom([]string{"a", "b", "c"}), true)
	for range rapid.IntRange(1, 3).Draw(t, "pages") {
		p, err := w.create(pageEdit{SpaceID: new("a"), Title: new("a")}, user{})
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, event{name: "page.created", data: p})
		for range rapid.IntRange(0, 5).Draw(t, "edits") {
			edit := pageEdit{SpaceID: word.Draw(t, "space"), Title: word.Draw(t, "title"), Content: word.Draw(t, "content")}
			before, after, err := w.edit(p.ID, edit, user{})
			if err != nil {
				t.Fatal(err)
			}
			events = append(events, changes(before, after)...)
		}
		if rapid.Bool().Draw(t, "deleted") {
			delete(w.pages, p.ID)
			events = append(events, event{name: "page.deleted", data: pageDeleted{pageRef: p.pageRef}})
		}
	}
	return w, events
}
