package filter

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

const order = `{"z":9007199254740993, "a":1.10,"h":"<&>\u2028\"\\😀","total":1234567.5,"tiny":1e-9,"note":null,
	"ids":[123456789012345678901234567890,123456789012345678901234567891],"rate":0.12345678901234567890,
	"items":[{"sku":"x", "n":2},{"sku":"y"}],"labels":{"e":1,"d":1,"c":1,"b":1,"a":1},
	"deep":[[[[ [{"id":18446744073709551615}]]]]]}`

func transform(expression, data string) (string, error) {
	compiled, err := CompileTransform(expression)
	if err != nil {
		return "", err
	}
	event := &webhook.Event{Type: "order.paid", Subject: "o1", Data: []byte(data)}
	body, err := compiled.Body(NewExactInput(event), webhook.MaxTransformed(len(data)))
	return string(body), err
}

func TestBodies(t *testing.T) {
	const first, second = "123456789012345678901234567890", "123456789012345678901234567891"
	for _, c := range []struct{ expression, want string }{
		{`data`, order},
		{`{"type": event_type, "items": data.items}`, `{"items":[{"sku":"x", "n":2},{"sku":"y"}],"type":"order.paid"}`},
		{`[data.z, data.z + 1, data.a, data.tiny, data.h]`, `[9007199254740993,9007199254740994,1.1,1e-09,"<&>\u2028\"\\😀"]`},
		{`data.ids.map(i, {"id": i, "text": string(i)})[1]`, `{"id":` + second + `,"text":"` + second + `"}`},
		{`data.ids.filter(i, 1 < i && i > 1 && i != data.ids[1])`, `[` + first + `]`},
		{`[data.rate, data.rate * 0, data.deep[0][0][0][0][0]]`, `[0.12345678901234567890,0,{"id":18446744073709551615}]`},
		{`subject + " is " + string(data.total) + ", " + string(data.z)`, `"o1 is 1234567.5, 9007199254740993"`},
		{`{"a": data.nope.x, "b": "#" + data.nope, "c": string(data.note), "d": data.nope > 1}`,
			`{"a":null,"b":null,"c":null,"d":false}`},
		{`data.items.map(i, {"n": i.n * 2})`, `[{"n":4},{"n":null}]`},
		{`data.items.filter(i, has(i.n)) + [1]`, `[{"sku":"x", "n":2},1]`},
		{`data.deep[0][0]`, `[[ [{"id":18446744073709551615}]]]`},
		{`data.labels.map(k, k)`, `["a","b","c","d","e"]`},
		{`{"c": 1, "b": 2, "a": 3}.map(k, k)`, `["a","b","c"]`},
		{`data.z > 1 ? {"a": 1} : "none"`, `{"a":1}`},
		{`{"a": data.nope ? "yes" : null, "b": data.items.exists(i, i.n == 2) ? 1 : "no"}`, `{"a":null,"b":1}`},
		{`[timestamp(0), duration("1m"), b"hi", 1u, {}, [], headers]`, `["1970-01-01T00:00:00Z","60s","aGk=",1,{},[],{}]`},
		{`{"l": data.items.map(i, [` + strings.Repeat("i.n,", 11) + `])[0][0]}`, ""},
		{`{"l": true ? data.items.map(i, has(i.n), [` + strings.Repeat("i.n,", 9) + `]) : null}`, `{"l":[[2,2,2,2,2,2,2,2,2]]}`},
	} {
		if got, err := transform(c.expression, order); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s gave %s, %v; want %s", c.expression, got, err, c.want)
		}
	}
}

func TestATransformSaysWhyItFails(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", 100_000) + `","list":[` + strings.Repeat("1,", 999) + `1]}`
	for _, c := range []struct {
		expression, want string
		overLimit        bool
	}{
		{`{"a": }`, "line 1, column 7", false},
		{`{a: 1}`, "a transform can use data", false},
		{`null`, "must give a body", false},
		{`"Order " + data.id`, "probably missing", false},
		{`{"a": data.text + 1}`, "line 1, column 17: '+' cannot be used on a string and an integer; convert one with string()", false},
		{`{1: 2}`, "must be strings", false},
		{`[1.0 / 0.0]`, "division by zero", false},
		{`{b"a": 1}`, "cannot be made", false},
		{`[type(1)]`, "no form", false},
		{`[1].map(a, [a,a,a,a,a]).map(a, [a,a,a,a,a]) == []`, "at most 8 items", false},
		{`[data, data, data]`, "too large", true},
		{`data.list.map(a, data.list.map(b, 1))`, "cost limit", true},
	} {
		got, err := transform(c.expression, large)
		if err == nil || !strings.Contains(err.Error(), c.want) || OverLimit(err) != c.overLimit {
			t.Errorf("%s gave %.40s, %v; want %q", c.expression, got, err, c.want)
		}
	}
}

func TestATransformFailsOnAnEventThatHasNoneOfItsFields(t *testing.T) {
	const data = `{"at":"2027-01-05","empty":null}`
	for expression, lacking := range map[string]string{
		`{"n": data.n, "label": "T" + data.total, "again": data["n"]}`: "(data.n, data.total)",
		`{"kind": event_type, "skus": data.items.map(i, i.sku)}`:       "(data.items)",
		`{"n": data.n, "note": has(data.note) ? data.note : ""}`:       "(data.n)",
		`event_type == "order.paid" ? {"n": data.n} : data`:            "(data.n)",
		`size(data) > 0 ? [data.a.b] : [data.at]`:                      "(data.a)",

		`event_type == "order.lost" ? {"n": data.n} : data`:            "",
		`event_type == "order.lost" ? {"n": data.n} : {"kind": "new"}`: "",
		`{"note": has(data.note.text) ? data.note.text : "none"}`:      "",
		`{"note": data.note == null ? "none" : data.note}`:             "",
		`{"n": data.n, "at": data.at}`:                                 "",
		`{"n": data.n, "dated": has(data.at)}`:                         "",
		`{"n": data.n, "all": data}`:                                   "",
		`[data.empty]`:                                                 "",
	} {
		body, err := transform(expression, data)
		if (err != nil) != (lacking != "") || err != nil && !strings.Contains(err.Error(), "none of the fields that it reads "+lacking) {
			t.Errorf("%s gave %s, %v; want it to lack %q", expression, body, err, lacking)
		}
	}

	compiled, err := CompileTransform(`[data.n]`)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := compiled.Body(NewExactInput(&webhook.Event{Data: []byte(data), Test: true}), 100); string(body) != `[null]` {
		t.Errorf("a test event gave %s, %v", body, err)
	}
}

func TestATransformCanReshapeAFewHundredItems(t *testing.T) {
	data := `[` + strings.Repeat(`{"sku":"x","n":2},`, 299) + `{}]`
	if _, err := transform(`data.map(i, {"code": i.sku, "count": i.n})`, data); err != nil {
		t.Error(err)
	}
}

func FuzzTransform(f *testing.F) {
	f.Add(`{"a": data.ids.map(i, string(i)), "b": data.a > 1 ? data.labels : null}`, order)
	f.Add(`{data: [data]}`, `1e999`)
	f.Add(`{b"a": 1}`, `[]`)
	f.Fuzz(func(t *testing.T, expression, data string) {
		if !json.Valid([]byte(data)) {
			return
		}
		body, err := transform(expression, data)
		if again, _ := transform(expression, data); again != body || err == nil && !json.Valid([]byte(body)) {
			t.Errorf("gave %s, and then %s", body, again)
		}
	})
}
