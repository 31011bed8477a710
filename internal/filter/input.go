package filter

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/webhook"
)

// lazyLevels is how deep data is decoded piece by piece. Each such level reads
// the text below it once more, so what is deeper is decoded in one go.
const lazyLevels = 4

// Input is an event as filters see it. A part of its data is decoded when one
// first asks for it, and only once however many endpoints have a filter. It is
// not safe for concurrent use.
type Input struct {
	variables map[string]any
	data      func() any
	size      int // of all its text
	// exact keeps the text of what may go into a body unchanged.
	exact    bool
	spent    time.Duration
	matching time.Duration // the work of the present evaluation's patterns
	// readsMade says which of its program's [dataReads] the present evaluation has made.
	readsMade []bool
	test      bool
}

// These are about how long the parts of an evaluation take.
const (
	timePerEvaluation = time.Microsecond
	timePerByte       = time.Nanosecond       // to pass over JSON
	timePerValue      = 150 * time.Nanosecond // to decode it
	timePerDeepByte   = 50 * time.Nanosecond  // to decode or compare all of it
)

// NewInput prepares an event.
func NewInput(event *webhook.Event) *Input {
	in := &Input{size: len(event.Type) + len(event.Subject) + len(event.Data) + len(event.Headers), test: event.Test}
	in.data = sync.OnceValue(func() any {
		if event.Verbatim() {
			return in.inboundData(event)
		}
		return in.valueOf(gjson.ParseBytes(event.Data), 0)
	})
	in.variables = map[string]any{"event_type": event.Type, "subject": event.Subject, "data": in.data, inputVariable: in,
		"headers": sync.OnceValue(func() any { return newHeaders(event.Headers) })}
	return in
}

// NewExactInput prepares an event for a [Transform].
func NewExactInput(event *webhook.Event) *Input {
	in := NewInput(event)
	in.exact = true
	return in
}

// Spent returns about how long filters have worked on the event. It is counted from what they did, and not
// by a clock, so a busy machine does not make it larger.
func (in *Input) Spent() time.Duration { return in.spent }

func (in *Input) countEvaluation(cost *uint64) {
	in.spent += timePerEvaluation + in.matching
	in.matching = 0
	if cost == nil {
		return
	}
	in.spent += time.Duration(*cost) * timePerCost
	if *cost > maxCost { // The last call is priced only up to the limit, but may have compared all of the data.
		in.spent += time.Duration(in.size) * timePerDeepByte
	}
}

// inboundData returns what a provider's body holds, or an error that fails any filter that reads it.
func (in *Input) inboundData(event *webhook.Event) any {
	body := bytes.TrimPrefix(event.Data, []byte("\uFEFF"))
	if len(body) == 0 {
		return nil
	}
	if json.Valid(body) {
		return in.valueOf(gjson.ParseBytes(body), 0)
	}
	in.spent += time.Duration(len(body)) * timePerByte
	mediaType, _, _ := mime.ParseMediaType(event.ContentType)
	form, err := url.ParseQuery(string(body))
	if mediaType != "application/x-www-form-urlencoded" || err != nil {
		return types.NewErr("the body is neither JSON nor a form, so data cannot be read")
	}
	if payload := form.Get("payload"); json.Valid([]byte(payload)) { // GitHub and Slack wrap their JSON so.
		return in.valueOf(gjson.Parse(payload), 0)
	}
	fields := make(map[string]any, len(form))
	for name, values := range form {
		fields[name] = values[0]
		if len(values) > 1 {
			fields[name] = values
		}
	}
	return fields
}

// part is an object or a list that no filter may ever look into.
type part struct {
	input *Input
	text  string
	level int
	value ref.Val
}

// adapter has CEL decode the parts that it comes to.
type adapter struct{}

func (a adapter) NativeToValue(native any) ref.Val {
	switch v := native.(type) {
	case *part:
		if v.value == nil {
			v.value = a.NativeToValue(v.open())
			if v.input.exact {
				v.value = withText(v.value, v.text)
			}
		}
		return v.value
	case longNumber:
		return v
	case map[string]any:
		return types.NewStringInterfaceMap(a, v)
	case []any:
		return types.NewDynamicList(a, v)
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

// valueOf decodes a plain value, and leaves any other for later.
func (in *Input) valueOf(found gjson.Result, level int) any {
	in.spent += timePerValue
	switch found.Type {
	case gjson.JSON:
		return &part{input: in, text: found.Raw, level: level}
	case gjson.Number:
		return in.number(found.Raw)
	default:
		return found.Value()
	}
}

func (p *part) open() any {
	p.input.spent += time.Duration(len(p.text)) * timePerByte
	whole := gjson.Parse(p.text)
	switch {
	case p.level == lazyLevels:
		p.input.spent += time.Duration(len(p.text)) * timePerDeepByte
		decoder := json.NewDecoder(strings.NewReader(p.text))
		decoder.UseNumber()
		var value any
		_ = decoder.Decode(&value) // The text is known to be valid.
		return p.input.withNumbers(value)
	case whole.IsArray():
		var items []any
		for _, item := range whole.ForEach {
			items = append(items, p.input.valueOf(item, p.level+1))
		}
		return items
	}
	fields := map[string]any{}
	for name, field := range whole.ForEach {
		fields[name.Str] = p.input.valueOf(field, p.level+1)
	}
	return fields
}

// number keeps a whole number exact, which float64 would not do for a large id.
func (in *Input) number(text string) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	fraction, _ := strconv.ParseFloat(text, 64) // A number out of range becomes infinite.
	if in.exact && losesDigits(text, fraction) {
		return longNumber{types.Double(fraction), text}
	}
	return fraction
}

func (in *Input) withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		return in.number(string(v))
	case []any:
		for i := range v {
			v[i] = in.withNumbers(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = in.withNumbers(v[name])
		}
	}
	return value
}
