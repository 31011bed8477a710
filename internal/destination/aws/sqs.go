package aws

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	maxQueueMessage    = 1 << 20
	maxQueueAttributes = 10
	// attributeOverflow holds, as a JSON object, the attributes that SQS would not take.
	attributeOverflow = "hookline-attributes"
)

var (
	sqsService = service{name: "SQS", resource: "queue", actions: []string{"sqs:SendMessage"}}

	groupID       = pattern.Lazy(`^[!-~]{1,128}$`)
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	// escapeNoncharacters mends the only two characters that JSON leaves bare and SQS refuses.
	escapeNoncharacters = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)
)

type sqs struct{ *access }

func (k sqs) Describe() destination.Description {
	return destination.Description{
		Title:   "Amazon SQS",
		Summary: "Each event becomes a message in your queue, standard or FIFO.",
		Fields: k.fields(destination.Field{Name: "queue_url", Label: "Queue URL", Required: true,
			Example: "https://sqs.us-east-1.amazonaws.com/123456789012/events",
			Help:    "A FIFO queue's ends in .fifo, and keeps only the order in which it gets messages. " + destination.OrderHelp}),
		Guide: []string{
			"A message's body is the one that a webhook would carry. Its attributes are hookline-id, hookline-type, " +
				"hookline-sequence and the webhook's headers, with names in lower case. To verify it, receive it with all " +
				"its attributes, and give them and the body to any verifier.",
			"SQS takes ten attributes. Any more, and any whose name it refuses, are in a JSON object in hookline-attributes. " +
				"A body that is empty, or has a character that SQS refuses, is sent in base64, and hookline-encoding says so.",
			"In a FIFO queue the group is the event's subject, or its SHA-256 in hex if it is over 128 characters or is not " +
				"ASCII without spaces. Events with no subject share the group hookline. SQS drops a retry that arrives within " +
				"five minutes of the first, but not a replay. Events enter the queue in order only if the endpoint is ordered.",
			"A message and its attributes may come to 1 MiB, or less if the queue is set so. A larger one fails at once, alone.",
		},
		Rights: func(d resource.Destination) destination.Rights {
			arn := arnOf("sqs", "", cmp.Or(lastPart(d.QueueURL), "QUEUE"), d)
			if queue, ok := awsapi.ParseQueueURL(d.QueueURL); ok {
				arn = newARN("sqs", queue.Region, queue.Account, queue.Name)
			}
			return k.rights(sqsService, arn, d)
		},
		Place: func(d resource.Destination) string { return place(lastPart(d.QueueURL), d) },
	}
}

func (k sqs) Check(t destination.Target) error {
	d := t.Settings
	if d.Endpoint != "" {
		if _, err := rest.ParseURL(d.QueueURL); err != nil {
			return webhook.Invalid("queue_url", "%v", err)
		}
		return k.check(d)
	}
	queue, ok := awsapi.ParseQueueURL(d.QueueURL)
	if !ok {
		return webhook.Invalid("queue_url",
			"must look like https://sqs.us-east-1.amazonaws.com/123456789012/NAME; for a compatible service, give endpoint too")
	}
	return cmp.Or(checkRegion("queue_url", queue.Region, d), k.check(d))
}

func (sqs) BulkSize() int { return awsapi.MaxQueueBatch }

func (k sqs) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return k.SendBulk(ctx, t, []destination.Message{m})[0]
}

func (k sqs) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	return bulk[awsapi.OutgoingMessage]{
		service: sqsService,
		maxSize: maxQueueMessage,
		entry:   func(m destination.Message) (awsapi.OutgoingMessage, int) { return queueMessage(t, m) },
		call: func(ctx context.Context, c awsapi.Client, entries []awsapi.OutgoingMessage) ([]error, error) {
			return awsapi.Queue{Client: c, URL: t.Settings.QueueURL}.Send(ctx, entries)
		},
	}.send(ctx, k.access, t, messages)
}

func queueMessage(t destination.Target, m destination.Message) (out awsapi.OutgoingMessage, size int) {
	body, attributes := asText(m.Body, byImportance(m, t.Profile))
	out = awsapi.OutgoingMessage{Body: body, MessageAttributes: map[string]awsapi.MessageAttribute{}}
	size = len(body)
	for _, a := range fitAttributes(attributes) {
		attribute := awsapi.MessageAttribute{DataType: "String", StringValue: a.Value}
		out.MessageAttributes[a.Name] = attribute
		size += len(a.Name) + len(attribute.DataType) + len(a.Value)
	}
	if strings.HasSuffix(t.Settings.QueueURL, ".fifo") {
		out.GroupID = groupKey(m.Subject, groupID())
		out.DeduplicationID = m.DeduplicationID
	}
	return out, size
}

// fitAttributes returns attributes that SQS takes, and loses none.
func fitAttributes(attributes []destination.Attribute) []destination.Attribute {
	var fit, overflow []destination.Attribute
	for _, a := range attributes {
		reserved := strings.HasPrefix(a.Name, "aws.") || strings.HasPrefix(a.Name, "amazon.") || a.Name == attributeOverflow
		if !reserved && len(a.Name) <= 256 && attributeName.MatchString(a.Name) && isText(a.Value) {
			fit = append(fit, a)
		} else {
			overflow = append(overflow, a)
		}
	}
	if len(overflow) == 0 && len(fit) <= maxQueueAttributes {
		return fit
	}
	kept := min(len(fit), maxQueueAttributes-1)
	rest := jsonenc.Must(toMap(append(overflow, fit[kept:]...)))
	return append(fit[:kept], destination.Attribute{Name: attributeOverflow, Value: escapeNoncharacters.Replace(string(rest))})
}
