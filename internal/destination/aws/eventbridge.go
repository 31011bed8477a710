package aws

import (
	"cmp"
	"context"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/memo"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	eventSource     = "hookline"
	maxBusEvent     = 1 << 20
	eventsPerCall   = 10
	maxDetailType   = 128
	eventTimeSize   = 14 // what EventBridge counts for an entry's time
	busCheckedEvery = time.Second
)

var (
	eventBridgeService = service{
		name: "EventBridge", resource: "event bus", actions: []string{"events:PutEvents", "events:DescribeEventBus"},
	}
	busName = pattern.Lazy(`^(?:arn:aws[a-z-]*:events:([\w-]+):\d{12}:event-bus/)?[\w.-]{1,256}$`)
)

type eventBridge struct {
	*access
	// buses holds those that were lately seen to exist.
	buses *memo.Cache[busKey, struct{}]
}

// busKey includes the credentials, since a bare name means a bus in their account.
type busKey struct {
	credentials awsapi.Credentials
	url, bus    string
	region      string
}

type busEvent struct {
	EventBusName, Source, DetailType, Detail string
	Time                                     int64
}

func (k eventBridge) Describe() destination.Description {
	return destination.Description{
		Title:   "Amazon EventBridge",
		Summary: "Each event is put on your event bus.",
		Fields: k.fields(destination.Field{Name: "bus", Label: "Event bus", Required: true, Example: "default",
			Help: "The event bus's name, or its ARN if it is in another account."}),
		Guide: []string{
			"An event's source is hookline, its detail-type is the first 128 characters of its type, and its time is when it " +
				"was published. Rules can match those, the subject and the attributes, but nothing inside the body.",
			"EventBridge has no attributes and may rewrite JSON, so the detail is an envelope. " + envelopeGuide,
			"EventBridge accepts events for a bus that does not exist, and drops them. The bus is therefore looked up before " +
				"events are sent, at most once a second. An event that no rule matches still counts as delivered.",
			"EventBridge keeps no order and may repeat an event, so go by hookline-sequence and hookline-id. " +
				"An event may come to 1 MB. A larger one fails at once, alone.",
		},
		Rights: func(d resource.Destination) destination.Rights {
			return k.rights(eventBridgeService, arnOf("events", "event-bus/", cmp.Or(d.Bus, "BUS"), d), d)
		},
		Place: func(d resource.Destination) string { return place(lastPart(d.Bus), d) },
	}
}

func (k eventBridge) Check(t destination.Target) error {
	match := busName().FindStringSubmatch(t.Settings.Bus)
	if match == nil {
		return webhook.Invalid("bus", "must be an event bus's name or its ARN")
	}
	return cmp.Or(checkRegion("bus", match[1], t.Settings), k.check(t.Settings))
}

func (eventBridge) BulkSize() int { return eventsPerCall }

func (k eventBridge) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return k.SendBulk(ctx, t, []destination.Message{m})[0]
}

func (k eventBridge) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	bus := t.Settings.Bus
	return bulk[busEvent]{
		service: eventBridgeService,
		maxSize: maxBusEvent,
		entry: func(m destination.Message) (busEvent, int) {
			detailType := []rune(m.Type)
			e := busEvent{
				EventBusName: bus,
				Source:       eventSource,
				DetailType:   string(detailType[:min(len(detailType), maxDetailType)]),
				Detail:       string(envelope(m)),
				Time:         m.Time.Unix(),
			}
			return e, eventTimeSize + len(e.Source) + len(e.DetailType) + len(e.Detail)
		},
		call: func(ctx context.Context, c awsapi.Client, events []busEvent) ([]error, error) {
			if err := k.findBus(ctx, c, bus); err != nil {
				return nil, err
			}
			var output struct{ Entries []entryResult }
			err := c.Call(ctx, awsapi.EventBridge, "PutEvents", map[string]any{"Entries": events}, &output)
			return entryErrors(c, output.Entries), err
		},
	}.send(ctx, k.access, t, messages)
}

// findBus fails if a bus does not exist, which PutEvents would not. It cannot look for every call, since EventBridge
// allows far fewer lookups than puts. Little can slip through: a bus must lose its rules before it can be deleted.
func (k eventBridge) findBus(ctx context.Context, c awsapi.Client, bus string) error {
	key := busKey{credentials: c.Credentials, url: c.URL(awsapi.EventBridge), bus: bus, region: c.Region}
	_, err := k.buses.Get(ctx, key, func() (found struct{}, life time.Duration, err error) {
		var output struct{ ARN string }
		err = c.Call(ctx, awsapi.EventBridge, "DescribeEventBus", map[string]string{"Name": bus}, &output)
		switch {
		case err != nil:
			return found, 0, err
		case output.ARN == "":
			return found, 0, awsapi.ErrUnexpected
		}
		return found, busCheckedEvery, nil
	})
	return err
}
