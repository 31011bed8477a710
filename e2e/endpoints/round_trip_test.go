package endpoints

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/api"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestWhatGetGivesCanBeSentBack(t *testing.T) {
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := db.Start(), testkit.NewReceiver(t)
		const w = "/v1/workspaces/acme"
		call := func(method, path, body string) testkit.Response {
			t.Helper()
			response := s.Call(method, path, body)
			if response.Status/100 != 2 {
				t.Errorf("%s %s: %d %s\n%s", method, path, response.Status, response.Body, body)
			}
			return response
		}
		objects := map[string][]string{} // by the name of the route that changes them
		put := func(route, path, body string) {
			t.Helper()
			call(http.MethodPut, path, body)
			objects[route] = append(objects[route], path)
		}
		newSource := func() string {
			made := call(http.MethodPost, w+"/sources", `{"provider":"github","signing_secret":"a-secret"}`)
			return testkit.Decode[resource.Source](t, made).ID
		}

		put("putWorkspace", w, `{}`)
		put("putWorkspace", "/v1/workspaces/full", `{"name":"Full","uid":"f","metadata":{"a":"b"},"profile":"flat",
			"endpoint_limit":7,"publish_limit":8,"rate_limit":9,"allowed_networks":["10.0.0.0/8"],"self_service":true}`)
		put("putMember", w+"/members/ann", `{}`)
		put("putMember", w+"/members/bob", `{"email":"bob@example.com","role":"owner"}`)
		put("putStaff", "/v1/staff/kim", `{"email":"kim@example.com","role":"operator"}`)
		db.Exec(`UPDATE hookline.staff SET by_group = TRUE`)
		put("putStaff", "/v1/staff/sam", `{"email":"sam@example.com","payloads":false}`)
		put("putEventType", "/v1/event-types/bare", `{}`)
		put("putEventType", "/v1/event-types/full", `{"description":"<&>","group":"G","status":"deprecated","archived":true,
			"example":{"z":9007199254740993, "a":1.10,"w":"{workspace_id}"},"schema":{"type":"object"},"enforce_schema":false,
			"other_schemas":{"2":{"type":"object"}},"feature_flags":["beta"]}`)
		source, lostSource := newSource(), newSource()
		objects["patchSource"] = []string{w + "/sources/" + source}
		call(http.MethodPut, w+"/members/left", `{}`)
		put("putEndpoint", w+"/endpoints/feed", `{"sources":["`+source+`","`+lostSource+`"],"created_by":"left"}`)
		call(http.MethodDelete, w+"/members/left", "")
		call(http.MethodDelete, w+"/sources/"+lostSource, "")
		put("putEndpoint", w+"/endpoints/bucket", `{"enabled":false,"destination":{"type":"s3","bucket":"events","region":"eu-west-1",
			"endpoint":"`+receiver.URL+`","access_key_id":"AKIAIOSFODNN7EXAMPLE","secret_access_key":"a-secret-access-key"}}`)
		put("putEndpoint", w+"/endpoints/full", `{"url":"`+strings.Replace(receiver.URL, "//", "//u:pw@", 1)+`",
			"headers":{"X-Token":"hush"},"event_types":["a.*"],"channels":["c"],"description":"d","uid":"u","metadata":{"a":"b"},
			"paused":true,"rate_limit":5,"max_in_flight":3,"accept_statuses":[302],"batch":{"max_events":4},"ordering":"subject",
			"filter":"true","transform":"data","profile":"like-discord","created_by":"bob"}`)
		objects["patchEndpoint"] = objects["putEndpoint"]
		put("setPause", "/v1/pause", `{"paused":true}`)

		readable := map[string]bool{}
		for _, route := range s.Running.API.Routes() {
			readable[route.Path] = readable[route.Path] || route.Method == http.MethodGet
		}
		for _, route := range s.Running.API.Routes() {
			if !changesOneObject(route) || !readable[route.Path] {
				continue
			}
			if objects[route.Name] == nil {
				t.Errorf("this test has no object for %s", route.Name)
			}
			for _, path := range objects[route.Name] {
				before := call(http.MethodGet, path, "")
				call(route.Method, path, before.Body)
				testkit.Equal(t, route.Name+" "+path, settingsIn(t, call(http.MethodGet, path, "")), settingsIn(t, before))
			}
		}

		testkit.Equal(t, "workspaces whose limit no longer follows their profile",
			db.Int(`SELECT count(*) FROM hookline.workspaces WHERE endpoint_limit > 0`), 1)
		call(http.MethodPut, "/v1/pause", `{"paused":false}`)
		call(http.MethodPatch, w+"/endpoints/full", `{"paused":false,"transform":""}`)
		if result := call(http.MethodPost, w+"/endpoints/full/test", ""); receiver.Count() == 0 {
			t.Fatalf("the test was not sent: %s", result.Body)
		}
		sent := receiver.Wait(1)[0].Header
		testkit.Equal(t, "the masked values", []string{sent.Get("X-Token"), sent.Get("Authorization")}, []string{"hush", "Basic dTpwdw=="})

		shown := call(http.MethodGet, w, "").Body
		edited := call(http.MethodPut, w, strings.Replace(shown, `"name":""`, `"name":"Acme"`, 1))
		testkit.Equal(t, "an edit", testkit.Decode[resource.Workspace](t, edited).Name, "Acme")
		for field, body := range map[string]string{"title": strings.Replace(shown, `"name"`, `"title"`, 1), "id": `{"id":"b"}`} {
			testkit.Equal(t, "the field refused", s.Call(http.MethodPut, w, body).Problem().Member, field)
		}
	})
}

func changesOneObject(route api.Route) bool {
	return route.Method == http.MethodPut || route.Method == http.MethodPatch && route.Conditional
}

// settingsIn returns a document's fields as they are written, without those that any edit changes.
func settingsIn(t *testing.T, response testkit.Response) map[string]string {
	settings := map[string]string{}
	for name, value := range testkit.Decode[map[string]json.RawMessage](t, response) {
		if name != "etag" && name != "updated_at" {
			settings[name] = string(value)
		}
	}
	return settings
}
