package filter

import (
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

func judge(t *testing.T, expression, data string) (bool, error) {
	t.Helper()
	f, err := Compile(expression)
	if err != nil {
		t.Fatalf("compile %s: %v", expression, err)
	}
	return f.Passes(NewInput(&webhook.Event{Type: "order.paid", Subject: "o1", Data: []byte(data)}))
}

func TestVerdicts(t *testing.T) {
	const data = `{"total":120,"tax":1.5,"id":9007199254740993,"note":null,"tags":["a","b"],"items":[{"sku":"x"},{"sku":"y"}]}`
	for expression, want := range map[string]bool{
		`event_type == "order.paid" && subject == "o1"`: true,
		`event_type.startsWith("invoice.")`:             false,
		`event_type in ["order.paid", "order.lost"]`:    true,
		`subject.matches("^o[0-9]+$")`:                  true,
		`data.total > 100.5 && data.tax < 2`:            true,
		`data.total == 120.0`:                           true,
		`data.total * data.tax == 180`:                  true,
		`data.tax * 2 > 3`:                              false,
		`data.tax + 1 > 2.4 && 2 - data.tax < 0.6`:      true,
		`data.total / 100.0 == 1.2`:                     true,
		`data.total / 100 == 1`:                         true,
		`data.id - 1 == 9007199254740992`:               true,
		`subject + "x" == "o1x"`:                        true,
		`data.id == 9007199254740993`:                   true,
		`data.id == 9007199254740992`:                   false,
		`data.note == null`:                             true,
		`has(data.coupon) && data.coupon == "x"`:        false,
		`"b" in data.tags && "tax" in data`:             true,
		`data.items.exists(i, i.sku == "z")`:            false,
		`data.items.map(i, i.sku) == ["x", "y"]`:        true,
		`120 in [data.tax, data.total]`:                 true,
	} {
		if got, err := judge(t, expression, data); got != want || err != nil {
			t.Errorf("%s gave %v, %v; want %v", expression, got, err, want)
		}
	}
}

func TestAFailingFilterPassesTheEvent(t *testing.T) {
	for _, c := range []struct{ expression, data, want string }{
		{`data.missing == 1`, `{}`, "no such key"},
		{`data.total`, `{"total":1}`, "not true or false"},
		{`1 / data.n == 1`, `{"n":0}`, "division by zero"},
		{`data.a * data.b > 1`, `{"a":"2","b":1.5}`, "no such overload"},
	} {
		if passes, err := judge(t, c.expression, c.data); !passes || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, %v; want true and %q", c.expression, passes, err, c.want)
		}
	}
}

func TestDataIsTheSameAtEveryDepth(t *testing.T) {
	const value = `{"id":9007199254740993, "n":1, "n":-2.5e1, "\u0061\"":"\ud83d\ude00\n", "rest":[ null,true,false,{},[],"]}" ]}`
	const want = `{"id":9007199254740993, "n":-25, "a\"":"😀\n", "rest":[null,true,false,{},[],"]}"]}`
	data, path := value, "data"
	for depth := range lazyLevels + 2 {
		for _, expression := range []string{path + " == " + want, want + " == " + path, path + ".id != 9007199254740992", "[] in " + path + ".rest"} {
			if passes, err := judge(t, expression, " "+data+"\n"); !passes || err != nil {
				t.Errorf("%s gave %v, %v", expression, passes, err)
			}
		}
		if depth%2 == 0 {
			data, path = `{"in":`+data+`}`, `data["in"]`+strings.TrimPrefix(path, "data")
		} else {
			data, path = `[0,`+data+`]`, `data[1]`+strings.TrimPrefix(path, "data")
		}
	}
}

func TestAnInboundBodyThatIsNotJSONIsNull(t *testing.T) {
	f, err := Compile(`data == null`)
	if err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]bool{`a=1&b=2`: true, `total=1`: true, `{"a":1`: true, ``: true, `{"a":1}`: false} {
		if got, err := f.Passes(NewInput(&webhook.Event{Source: "s", Data: []byte(body)})); got != want || err != nil {
			t.Errorf("%q gave %v, %v; want %v", body, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		`data.total >`:         "line 1, column 13",
		`colour == "red"`:      "undeclared reference to 'colour'",
		`type == "order.paid"`: "event_type",
		`subject`:              "must give true or false",
		`subject.matches("(")`: "invalid matches argument",
		`subject == "` + strings.Repeat("x", maxLength) + `"`:          "size exceeds limit",
		`[` + strings.Repeat("data,", maxComputedItems+1) + `1] == []`: "not constants",
		`[1]` + strings.Repeat(".map(x, {1: x, 2: x})", 5) + ` == []`:  "not constants",
	} {
		if _, err := Compile(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v; want %q", expression, err, want)
		}
	}
}

// Each of these is small enough to finish should the limit fail to stop it.
func TestCostLimit(t *testing.T) {
	data := `{"text":"` + strings.Repeat("x", 100_000) + `","list":[` + strings.Repeat("1,", 299) + `1]}`
	for _, expression := range []string{
		`!data.list.all(a, data.list.all(b, a == b))`,
		`!data.list.all(a, a in data.list)`,
		`!data.list.all(a, data == data)`,
		`!data.list.all(a, size(data.text) > 0)`,
		`data.list.map(a, data) == []`,
		`size([data.text]` + strings.Repeat(".map(s, s + s)", 6) + `) == 0`,
		`size([data.list]` + strings.Repeat(".map(l, l + l)", 7) + `) == 0`,
	} {
		if passes, err := judge(t, expression, data); !passes || err == nil || !strings.Contains(err.Error(), "cost limit") {
			t.Errorf("%s gave %v, %v; want it stopped", expression, passes, err)
		}
	}
}

func TestOnePassOverALargeEventIsAffordable(t *testing.T) {
	data := `{"text":"` + strings.Repeat("x", 1<<20) + `","list":[` + strings.Repeat("1,", 999) + `1]}`
	for _, expression := range []string{`data.text.contains("y")`, `data.list.exists(n, n == 2)`, `2 in data.list`, `data == null`} {
		if passes, err := judge(t, expression, data); passes || err != nil {
			t.Errorf("%s gave %v, %v; want false", expression, passes, err)
		}
	}
}
