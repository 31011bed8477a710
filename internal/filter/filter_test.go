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

func TestAFailingFilterHoldsTheEventBack(t *testing.T) {
	for _, c := range []struct{ expression, data, want string }{
		{`data.total > 1`, `{"total":"2"}`, "line 1, column 12: '>' cannot be used on a string and an integer; convert one"},
		{`!(data.total > 1)`, `{"total":"2"}`, "column 14: '>' cannot"},
		{`data.missing > 1 || data.total.endsWith("0")`, `{"total":20}`, "'endsWith' cannot be used on an integer and a string"},
		{`data.items.exists(i, i > 1)`, `{"items":[null,"2"]}`, "column 24: '>' cannot be used on a string and an integer"},
		{`data.total.exists(i, i > 1)`, `{"total":2}`, "column 18: only a list or an object"},
		{`data.total`, `{"total":1}`, "not true or false"},
		{`1 / data.n == 1`, `{"n":0}`, "column 3: division by zero"},
		{`data.a * data.b > 1`, `{"a":"2","b":1.5}`, "column 8: '*' cannot be used on a string and a decimal number"},
		{"true &&\n data.a", `{"a":[]}`, "line 2, column 6: this is a list, not true or false"},
		{`data.a ? true : false`, `{"a":{}}`, "column 5: this is an object, not true or false"},
		{`data.a.matches("x")`, `{"a":true}`, "'matches' cannot be used on a boolean and a string"},
		{`1 in data.a`, `{"a":1}`, "column 3: 'in' cannot be used on an integer and an integer"},
		{`size(data.a) > 1`, `{"a":1}`, "'size' cannot be used on an integer"},
	} {
		if passes, err := judge(t, c.expression, c.data); passes || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, %v; want false and %q", c.expression, passes, err, c.want)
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

func TestAMissingFieldIsNull(t *testing.T) {
	verdicts := map[string]bool{
		`X == null`: true, `X != null`: false, `X == "a"`: false, `X != "a"`: true, `X == 0`: false, `X == false`: false,
		`X > 1`: false, `X <= 1`: false, `1 < X`: false, `!(X > 1)`: true, `X * 2 + 1 > 0`: false, `-X < 0`: false,
		`"p1" in X`: false, `!("p1" in X)`: true, `X in ["a", "b"]`: false, `X in ["a", null]`: true, `X in data`: false,
		`X.endsWith("a")`: false, `subject.startsWith(X)`: false, `X.matches("^a*$")`: false, `!X.contains("a")`: true,
		`size(X) > 0`: false, `X.size() == 0`: false, `size(X) != 0`: false, `int(X) < 1`: false, `string(X) == "null"`: false,
		`timestamp(X).getFullYear() > 1`: false, `type(X) == string`: false, `type(X) == null_type`: true,
		`X.exists(i, true)`: false, `X.all(i, true)`: false, `X.exists_one(i, true)`: false, `!X.exists(i, true)`: true,
		`X.map(i, i).size() == 0`: false, `X.filter(i, true) == []`: false, `data.items.exists(i, X > i.n)`: false,
		`X`: false, `!X`: true, `X || data.n == 1`: true, `X && true`: false, `X ? false : true`: true, `true ? X : true`: false,
		`X > 1 || data.n == 1`: true, `(X > 1) == false`: true, `has(X.deeper)`: false, `!has(X.deeper)`: true,
		`data[X] == null`: true, `data.items[X] == null`: true,
	}
	const data = `{"n":1,"nothing":null,"object":{"nothing":null},"items":[{"n":1}]}`
	for _, field := range []string{
		`data.absent`, `data["absent"]`, `data.absent.a[0].b`, `data.object.absent`, `data.items[1]`, `data.items[0].absent`,
		`data.items.absent`, `data.n.absent`, `data[subject]`, `data.nothing`, `data.object["nothing"]`, `data.nothing.absent`,
	} {
		for pattern, want := range verdicts {
			expression := strings.ReplaceAll(pattern, "X", field)
			if got, err := judge(t, expression, data); got != want || err != nil {
				t.Errorf("%s gave %v, %v; want %v", expression, got, err, want)
			}
		}
	}
}

func TestAnItemThatLacksAFieldHidesNoOther(t *testing.T) {
	const data = `{"items":[{},null,{"n":6,"gift":true}],"note":null}`
	for _, expression := range []string{
		`data.items.exists(i, i.n > 5)`, `data.items.exists_one(i, i.gift)`, `!data.items.all(i, i.n > 5)`,
		`data.items.filter(i, i.gift).size() == 1`, `data.items.map(i, i.n * 2).exists(n, n > 10)`,
		`has(data.note) && !has(data.other) && !has(data.items.n)`,
	} {
		if passes, err := judge(t, expression, data); !passes || err != nil {
			t.Errorf("%s gave %v, %v", expression, passes, err)
		}
	}
}

func TestLongFiltersCompile(t *testing.T) {
	for _, expression := range []string{
		strings.Repeat(`data.a>1||`, 400) + `true`,
		strings.Repeat(`data.n+`, 200) + `1 > 0`,
		`data` + strings.Repeat(`.a`, 200) + ` == null`,
	} {
		if passes, err := judge(t, expression, `{"n":1}`); !passes || err != nil {
			t.Errorf("%.40s gave %v, %v", expression, passes, err)
		}
	}
}

func TestInboundBodies(t *testing.T) {
	const form = "application/x-www-form-urlencoded; charset=utf-8"
	for _, c := range []struct {
		contentType, body, expression string
		unreadable                    bool
	}{
		{form, `payload=%7B%22ref%22%3A%22a+b%22%7D`, `has(data.ref) && data.ref == "a b"`, false},
		{form, `command=%2Fship&text=&to=a&to=b`, `data.command == "/ship" && data.text == "" && "b" in data.to`, false},
		{form, `payload=plain`, `data.payload == "plain"`, false},
		{form, `{"a":"100%"}`, `data.a == "100%"`, false},
		{"application/json", "\uFEFF" + `{"a":1}`, `data.a == 1`, false},
		{"application/json", ``, `data == null`, false},
		{"text/xml", `<a/>`, `event_type == "push"`, false},
		{"text/xml", `<a/>`, `data.a != 1`, true},
		{"text/plain", `a=1`, `!has(data.a)`, true},
		{"application/json", `{"a":1`, `data.a == 1`, true},
		{form, `a=%zz`, `data.a == "1"`, true},
	} {
		f, err := Compile(c.expression)
		if err != nil {
			t.Fatal(err)
		}
		passes, err := f.Passes(NewInput(&webhook.Event{Type: "push", Source: "s", ContentType: c.contentType, Data: []byte(c.body)}))
		if passes == c.unreadable || (err != nil) != c.unreadable {
			t.Errorf("%s gave %v, %v on %q", c.expression, passes, err, c.body)
		}
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		`data.total >`:         "line 1, column 13: the expression ends too soon;",
		`(data.total > 1`:      "')' is missing;",
		`data.a = 1`:           "compare with ==",
		`data.a == "b`:         "lacks its closing quote",
		`data.a == 1 and true`: "'and' does not belong here;",
		`subject == 1`:         "'==' cannot be used on string, int;",
		`colour == "red"`:      "'colour' is not known;",
		`type == "order.paid"`: "event_type",
		`subject`:              "must give true or false",
		`subject.matches("(")`: "invalid matches argument",
		`subject == "` + strings.Repeat("x", maxLength) + `"`:          "must be at most 4096 characters long",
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
		if passes, err := judge(t, expression, data); passes || err == nil || !strings.Contains(err.Error(), "cost limit") {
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
