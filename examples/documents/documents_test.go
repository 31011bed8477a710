package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestSyncPublishesOnlyCounts(t *testing.T) {
	h := start(t, syncWorkspace, "documents.*")
	h.call(200, "POST", "/syncs", `{"documents":[]}`)
	h.call(200, "POST", "/syncs", `{"documents":[{"name":"a","content":"x"},{"name":"b","content":"y"},{"name":"c"}]}`)
	h.expect(`{"event":"documents.indexed","timestamp":"…","tenantId":"sync","sequence":1,"data":{"count":2}}`,
		`{"event":"documents.failed","timestamp":"…","tenantId":"sync","sequence":2,"data":{"count":1}}`)

	for _, name := range []string{"documents.indexed", "documents.failed"} {
		_, err := h.hookline.Client.Publish(t.Context(), syncWorkspace, resource.EventInput{Type: name, Data: []byte(`{"count":1,"name":"a"}`)})
		testkit.Equal(t, "the member refused", strings.HasPrefix(testkit.Refused(t, err, 422).Member, "data"), true)
	}
}

func TestUploadEndsInOneEvent(t *testing.T) {
	h := start(t, uploadsWorkspace, "document.*")
	for status, pages := range map[string]string{"succeeded": `["a"]`, "partial": `["a",""]`, "needs_review": `["a\ufffd"]`, "failed": `[" "]`} {
		h.call(200, "POST", "/uploads", `{"pages":`+pages+`}`)
		h.expect(fmt.Sprintf(`{"event_id":"…","event":"document.%s","document_id":"…","status":"%[1]s","created_at":"…"}`, status))
	}

	callback := testkit.NewReceiver(t)
	result := decode[uploadResult](t, h.call(200, "POST", "/uploads", `{"pages":["a"],"webhook_url":"`+callback.URL+`"}`))
	testkit.Equal(t, "the callback", decode[uploadResult](t, string(callback.Wait(1)[0].Body)), result)
	h.call(422, "POST", "/uploads", `{"pages":["a"],"webhook_url":"not a URL"}`)
}

func TestIndexingPublishesOnlyItsEnd(t *testing.T) {
	h := start(t, indexingWorkspace, "indexing.status_changed")
	const report = `{"id":"mine","tenant_id":"t","database":"d","collection":"c","status":`
	const body = `{"event":"indexing.status_changed","delivery_id":"…","id":"mine","tenant_id":"t","database":"d","sub_tenant_id":"c","collection":"c","status":`
	h.call(200, "POST", "/indexing", report+`"processing"}`)
	h.call(422, "POST", "/indexing", report+`"done"}`)
	h.call(200, "POST", "/indexing", report+`"completed"}`)
	h.call(200, "POST", "/indexing", report+`"errored","error_code":"E1","error_message":"too big"}`)
	h.expect(body+`"completed","timestamp":"…"}`, body+`"errored","error_code":"E1","error_message":"too big","timestamp":"…"}`)
	testkit.Equal(t, "the subjects", h.published(indexingWorkspace), []string{"mine", "mine"})

	testkit.Must(h.hookline.Client.TestEndpoint(t.Context(), indexingWorkspace, h.endpoint))(t)
	h.expect(`{"event":"indexing.status_changed","delivery_id":"…","id":"test_document","tenant_id":"indexing","database":"indexing",` +
		`"sub_tenant_id":"indexing","collection":"indexing","status":"completed","timestamp":"…","test":true}`)
}

func TestPageEventsReachTheCustomerAndTheMirror(t *testing.T) {
	h := start(t, wikiWorkspace, "page.*")
	body := func(name, space, title, rest string) string {
		return fmt.Sprintf(`{"event":"page.%s","timestamp":"…","data":{"page_id":"…","space_id":%q,"workspace_id":"wiki","title":%q,%s}}`, name, space, title, rest)
	}
	mirrored := func(count int) map[string]page {
		h.hookline.WaitDeliveries(wikiWorkspace, resource.Delivered, 2*count)
		return decode[map[string]page](t, h.call(200, "GET", "/mirror/pages", ""))
	}
	const unchanged = `"diff":{"type":"lines","additions":0,"deletions":0,"preview":[]}`
	h.call(422, "POST", "/pages", `{"space_id":"eng"}`)

	id := decode[page](t, h.call(200, "POST", "/pages", `{"space_id":"eng","title":"Hi","content":"a\nb"}`)).ID
	h.expect(body("created", "eng", "Hi", `"slug":"hi","content":"a\nb","author_id":"anonymous","author_name":null,"version":1`))

	h.call(200, "PATCH", "/pages/"+id, `{"content":"a\nc"}`, "X-User-Id", "u1", "X-User-Name", "User One")
	h.expect(body("updated", "eng", "Hi", `"slug":"hi","content":"a\nc","author_id":"u1","author_name":"User One","version":2,"previous_version":1,`+
		`"diff":{"type":"lines","additions":1,"deletions":1,"preview":["-b","+c"]}`))

	h.call(200, "PATCH", "/pages/"+id, `{"title":"Hi, all"}`, "X-User-Id", "u2")
	h.expect(body("renamed", "eng", "Hi, all", `"previous_title":"Hi"`),
		body("updated", "eng", "Hi, all", `"slug":"hi-all","content":"a\nc","author_id":"u2","author_name":null,"version":3,"previous_version":2,`+unchanged))

	h.call(200, "PATCH", "/pages/"+id, `{"space_id":"ops"}`, "X-User-Id", "u2")
	h.expect(body("moved", "ops", "Hi, all", `"previous_space_id":"eng"`),
		body("updated", "ops", "Hi, all", `"slug":"hi-all","content":"a\nc","author_id":"u2","author_name":null,"version":4,"previous_version":3,`+unchanged))

	h.call(200, "PATCH", "/pages/"+id, `{"position":3}`)
	h.expect(body("reordered", "ops", "Hi, all", `"position":3`))

	latest := decode[page](t, h.call(200, "PATCH", "/pages/"+id, `{"title":"Hi, all"}`))
	testkit.Equal(t, "the mirror", mirrored(7), map[string]page{id: latest})

	h.call(404, "DELETE", "/trash/"+id, "")
	h.call(200, "DELETE", "/pages/"+id, "", "X-User-Id", "u1", "X-User-Name", "User One")
	h.expect(body("deleted", "ops", "Hi, all", `"deleted_by":"u1","deleted_by_name":"User One"`))
	h.call(200, "DELETE", "/trash/"+id, "")
	testkit.Equal(t, "the number of events", len(h.published(wikiWorkspace)), 8)
	testkit.Equal(t, "the mirror", mirrored(8), map[string]page{})
}
