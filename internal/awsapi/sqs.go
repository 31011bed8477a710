package awsapi

import (
	"context"
	"regexp"
	"strconv"
	"time"
)

// MaxQueueBatch is the most messages that one call to SQS may concern.
const MaxQueueBatch = 10

// QueueAddress is what the URL of a queue at AWS says.
type QueueAddress struct{ Region, Account, Name string }

var queueURL = regexp.MustCompile(
	`^https://sqs\.([a-z0-9-]+)\.amazonaws\.(?:com|com\.cn|eu)/(\d{12})/([\w-]{1,80}(?:\.fifo)?)$`)

// ParseQueueURL reads the URL of a queue at AWS. It reports false for any other, such as a compatible service's.
func ParseQueueURL(url string) (QueueAddress, bool) {
	match := queueURL.FindStringSubmatch(url)
	if match == nil || !IsRegion(match[1]) {
		return QueueAddress{}, false
	}
	return QueueAddress{Region: match[1], Account: match[2], Name: match[3]}, true
}

// Queue is an SQS queue. Its URL only names it: requests go to the client's region or endpoint.
type Queue struct {
	Client Client
	URL    string
}

// MessageAttribute is the value of one of a message's attributes.
type MessageAttribute struct{ DataType, StringValue string }

// OutgoingMessage is a message to send. Only a FIFO queue takes the two ids.
type OutgoingMessage struct {
	Body              string                      `json:"MessageBody"`
	MessageAttributes map[string]MessageAttribute `json:",omitempty"`
	GroupID           string                      `json:"MessageGroupId,omitempty"`
	DeduplicationID   string                      `json:"MessageDeduplicationId,omitempty"`
}

// Message is a message that was received.
type Message struct {
	ID                string `json:"MessageId"`
	ReceiptHandle     string
	Body              string
	Attributes        map[string]string // SQS's own, such as "MessageGroupId"
	MessageAttributes map[string]MessageAttribute
}

// Send sends up to [MaxQueueBatch] messages. Unless the whole call fails, it returns an error or nil for each.
func (q Queue) Send(ctx context.Context, messages []OutgoingMessage) ([]error, error) {
	type entry struct {
		ID string `json:"Id"`
		OutgoingMessage
	}
	return q.batch(ctx, "SendMessageBatch", len(messages), func(i int, id string) any { return entry{id, messages[i]} })
}

// Receive waits, for 20 seconds at most, for up to [MaxQueueBatch] messages. It hides them from other readers for
// a time, or for the queue's own visibility timeout if that is zero. The context must allow for the wait.
func (q Queue) Receive(ctx context.Context, wait, hide time.Duration) ([]Message, error) {
	input := map[string]any{
		"QueueUrl":                    q.URL,
		"MaxNumberOfMessages":         MaxQueueBatch,
		"WaitTimeSeconds":             int(wait.Seconds()),
		"MessageAttributeNames":       []string{"All"},
		"MessageSystemAttributeNames": []string{"All"},
	}
	if hide > 0 {
		input["VisibilityTimeout"] = int(hide.Seconds())
	}
	var output struct{ Messages []Message }
	err := q.Client.Call(ctx, SQS, "ReceiveMessage", input, &output)
	return output.Messages, err
}

// Delete deletes up to [MaxQueueBatch] messages by their receipt handles. Its results are like those of Send.
func (q Queue) Delete(ctx context.Context, handles []string) ([]error, error) {
	return q.batch(ctx, "DeleteMessageBatch", len(handles), func(i int, id string) any {
		return map[string]any{"Id": id, "ReceiptHandle": handles[i]}
	})
}

// ChangeVisibility hides up to [MaxQueueBatch] messages for a time from now. Zero gives them back at once.
// Its results are like those of Send.
func (q Queue) ChangeVisibility(ctx context.Context, handles []string, hide time.Duration) ([]error, error) {
	return q.batch(ctx, "ChangeMessageVisibilityBatch", len(handles), func(i int, id string) any {
		return map[string]any{"Id": id, "ReceiptHandle": handles[i], "VisibilityTimeout": int(hide.Seconds())}
	})
}

// batch performs an action on n entries. One succeeds only if the response says so.
func (q Queue) batch(ctx context.Context, action string, n int, entry func(i int, id string) any) ([]error, error) {
	entries := make([]any, n)
	for i := range entries {
		entries[i] = entry(i, strconv.Itoa(i))
	}
	var output struct {
		Successful, Failed []struct{ ID, Code, Message string }
	}
	if err := q.Client.Call(ctx, SQS, action, map[string]any{"QueueUrl": q.URL, "Entries": entries}, &output); err != nil {
		return nil, err
	}
	byID := make(map[string]error, n)
	for _, result := range output.Successful {
		byID[result.ID] = nil
	}
	for _, result := range output.Failed {
		byID[result.ID] = q.Client.NewError(result.Code, result.Message)
	}
	results := make([]error, n)
	for i := range results {
		var reported bool
		if results[i], reported = byID[strconv.Itoa(i)]; !reported {
			results[i] = ErrUnexpected
		}
	}
	return results, nil
}
