package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

// A batch is closed once it reaches either of these.
const (
	batchEvents = 1000
	batchBytes  = 4 << 20
)

// lineError is a fault in one line of the input.
type lineError struct {
	number int
	err    error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.number, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// sendLines publishes in the input's order, and stops at the first line that
// fails, so that one line number says what has been published and what has not.
func (c *sendCommand) sendLines(ctx context.Context, terminal Terminal) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	input, err := terminal.open(ctx, cmp.Or(c.Lines, standardInput))
	if err != nil {
		return err
	}
	defer input.Close()

	advance, finish := showProgress(terminal.Err, "Publishing", unknownTotal)
	p := &publisher{server: c.server(), limit: batchEvents, advance: advance}
	if c.JSON {
		p.receipts = bufio.NewWriter(terminal.Out)
	}
	events, readErr := make(chan line), make(chan error, 1)
	go func() {
		defer close(events)
		readErr <- c.readEvents(ctx, input, events)
	}()
	for batch := range gather(ctx, events) {
		if err = p.publish(ctx, batch); err != nil {
			break
		}
	}
	finish()
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = <-readErr
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%s\nTo go on without publishing any twice, repeat within 24 hours with --idempotency-key=%s", err, p.standing(), c.IdempotencyKey)
	case c.JSON:
		return nil
	}
	return c.say(terminal.Out, nil, "Published %s, with %s.", plural(p.events, "event", "events"), plural(p.deliveries, "delivery", "deliveries"))
}

func (c *sendCommand) readEvents(ctx context.Context, input io.Reader, events chan<- line) error {
	count := 0
	for l, err := range lines(input) {
		if count++; err == nil {
			l.text, err = c.encode(l.text, count)
		}
		if err != nil {
			return &lineError{l.number, err}
		}
		select {
		case events <- l:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// encode makes the nth event of a line, by putting the members that it lacks
// before its own. Nothing is decoded: the server is the judge of its content.
func (c *sendCommand) encode(text []byte, n int) ([]byte, error) {
	if err := checkJSON(text); err != nil {
		return nil, fmt.Errorf("%w (each line must be whole JSON; for one event over several lines, use --file)", err)
	}
	lacking := []struct{ name, value string }{
		{"idempotency_key", c.IdempotencyKey + ":" + strconv.Itoa(n)},
		{"workspace", c.Workspace}, {"type", c.Type}, {"subject", c.Subject}, {"callback_url", c.CallbackURL},
	}
	lead, members := `"data":`, string(text)
	if c.Type == "" {
		object := gjson.Parse(members)
		if !object.IsObject() {
			return nil, refusal("must be an object with a type and data")
		}
		hasData := false
		for name, value := range object.ForEach {
			if name.Str == "idempotency_key" && value.Str == "" {
				return nil, refusal("idempotency_key: must be a string that is not empty, or be left out")
			}
			hasData = hasData || name.Str == "data"
			for i := range lacking {
				if lacking[i].name == name.Str {
					lacking[i].value = ""
				}
			}
		}
		if !hasData {
			return nil, refusal("data: is required (if the line is the data itself, give a workspace and a type as arguments)")
		}
		lead, members = "", object.Raw[1:len(object.Raw)-1]
	}
	event := append(make([]byte, 0, len(text)+128), '{')
	for _, member := range lacking {
		if member.value != "" {
			quoted, _ := json.Marshal(member.value) // a string always encodes
			event = fmt.Appendf(event, `"%s":%s,`, member.name, quoted)
		}
	}
	return append(append(append(event, lead...), members...), '}'), nil
}

// gather hands over whatever has arrived whenever its reader is ready. So a
// file goes in full batches, and a slow pipe's lines go as they come.
func gather(ctx context.Context, events <-chan line) <-chan []line {
	batches := make(chan []line)
	go func() {
		defer close(batches)
		var batch []line
		for size := 0; events != nil || len(batch) > 0; {
			in, out := events, batches
			if len(batch) == 0 {
				out = nil
			} else if len(batch) == batchEvents || size >= batchBytes {
				in = nil
			}
			select {
			case event, ok := <-in:
				if ok {
					batch, size = append(batch, event), size+len(event.text)
				} else {
					events = nil
				}
			case out <- batch:
				batch, size = nil, 0
			case <-ctx.Done():
				return
			}
		}
	}()
	return batches
}

// publisher sends batches and keeps count.
type publisher struct {
	server   *client.Client
	limit    int // events in one request
	advance  func(int)
	receipts *bufio.Writer // nil unless they are wanted

	events, deliveries int
	through            int    // the last line published
	doubtful           []line // sent, with no answer
}

func (p *publisher) publish(ctx context.Context, batch []line) error {
	for len(batch) > 0 {
		part := batch[:min(p.limit, len(batch))]
		encoded := make([][]byte, len(part))
		for i, event := range part {
			encoded[i] = event.text
		}
		receipts, err := p.server.PublishEncoded(ctx, encoded)
		problem, refused := errors.AsType[*resource.Problem](err)
		switch index, cause := blamed(problem); {
		case err == nil:
			if err := p.record(part, receipts); err != nil {
				return err
			}
			batch = batch[len(part):]
		case cause != nil && index < len(part): // the lines before it were refused only for its sake
			return cmp.Or(p.publish(ctx, part[:index]), error(&lineError{part[index].number, cause}))
		case refused && problem.Status == http.StatusRequestEntityTooLarge:
			if p.limit = len(part) / 2; p.limit == 0 {
				return &lineError{part[0].number, err}
			}
		default:
			if uncertain(err) {
				p.doubtful = part
			}
			return err
		}
	}
	return nil
}

var itemPrefix = regexp.MustCompile(`^(?:events|workspaces)\[(\d+)\](?:\.|: )`)

// blamed returns the item of a batch that a problem is about, if any, and the problem as that item's own.
func blamed(problem *resource.Problem) (index int, cause *resource.Problem) {
	match := itemPrefix.FindStringSubmatch(orZero(problem).Detail)
	if match == nil {
		return 0, nil
	}
	index, _ = strconv.Atoi(match[1]) // digits
	cause = new(*problem)
	cause.Detail = problem.Detail[len(match[0]):]
	return index, cause
}

func (p *publisher) record(part []line, receipts []resource.Receipt) error {
	if len(receipts) != len(part) {
		p.doubtful = part
		return errors.New("the answer is not Hookline's; check --url")
	}
	p.events, p.through = p.events+len(part), part[len(part)-1].number
	p.advance(len(part))
	for i, receipt := range receipts {
		p.deliveries += receipt.Deliveries
		if p.receipts != nil {
			_ = printJSON(p.receipts, struct { // the flush reports any error
				Line int `json:"line"`
				resource.Receipt
			}{part[i].number, receipt})
		}
	}
	if p.receipts == nil {
		return nil
	}
	return p.receipts.Flush()
}

// standing says what has been published, and what has not.
func (p *publisher) standing() string {
	published := fmt.Sprintf("Published: everything through line %d (%s).", p.through, plural(p.events, "event", "events"))
	switch {
	case p.doubtful != nil:
		doubt := fmt.Sprintf("Perhaps published: lines %d to %d. Not published: the rest.", p.doubtful[0].number, p.doubtful[len(p.doubtful)-1].number)
		if p.events == 0 {
			return doubt
		}
		return published + " " + doubt
	case p.events == 0:
		return "Nothing was published."
	}
	return published + " Not published: the rest."
}
