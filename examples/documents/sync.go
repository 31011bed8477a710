package main

import (
	"net/http"
	"strings"
)

type syncInput struct {
	Documents []struct {
		Name    string `json:"name"`
		Content string `json:"content"`
	} `json:"documents"`
}

type syncResult struct {
	Indexed int `json:"indexed"`
	Failed  int `json:"failed"`
}

// sync indexes documents, of which blank ones fail. Its events only count them:
// the catalog's schema makes Hookline refuse one that also held names or content.
func (a *app) sync(r *http.Request, in syncInput) (result syncResult, err error) {
	for _, document := range in.Documents {
		if isBlank(document.Content) {
			result.Failed++
		} else {
			result.Indexed++
		}
	}
	var events []event
	if result.Indexed > 0 {
		events = append(events, event{name: "documents.indexed", data: map[string]int{"count": result.Indexed}})
	}
	if result.Failed > 0 {
		events = append(events, event{name: "documents.failed", data: map[string]int{"count": result.Failed}})
	}
	return result, a.publish(r.Context(), syncWorkspace, events...)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
