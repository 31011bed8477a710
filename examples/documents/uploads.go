package main

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

type uploadInput struct {
	// Pages holds the text that a scanner found on each page.
	Pages      []string `json:"pages"`
	WebhookURL string   `json:"webhook_url"`
}

type uploadResult struct {
	DocumentID string `json:"document_id"`
	Status     string `json:"status"`
}

// upload reads a document. Its result goes to the subscribed endpoints, and as
// a callback to the upload's own URL.
func (a *app) upload(r *http.Request, in uploadInput) (uploadResult, error) {
	result := uploadResult{DocumentID: "doc_" + rand.Text(), Status: judge(in.Pages)}
	return result, a.publish(r.Context(), uploadsWorkspace,
		event{name: "document." + result.Status, subject: result.DocumentID, callbackURL: in.WebhookURL, data: result})
}

// judge stands where a real application would extract and check the text.
func judge(pages []string) (status string) {
	switch text := strings.Join(pages, ""); {
	case isBlank(text):
		return "failed"
	case strings.ContainsRune(text, unicode.ReplacementChar):
		return "needs_review"
	case slices.ContainsFunc(pages, isBlank):
		return "partial"
	}
	return "succeeded"
}
