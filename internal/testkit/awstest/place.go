package awstest

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"mime"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/resource"
)

// Place is a new, empty queue, bucket, stream or bus.
type Place struct {
	Settings resource.Destination
	// Receive returns what has arrived since its last call, in order. It reads as each kind's guide tells a consumer to.
	Receive func() []Message
}

// Message is what a consumer gets.
type Message struct {
	Header http.Header // its attributes
	Body   []byte
	Key    string // its group, its partition key or its object's key
}

func (s *Server) settings(kind string) resource.Destination {
	return resource.Destination{Type: kind, Region: Region, Endpoint: s.URL, AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
}

// SQS makes a queue, with attributes as for [Server.NewQueue].
func SQS(t testing.TB, attributes map[string]string) Place {
	t.Helper()
	s := Moto(t)
	queue := s.NewQueue(t, attributes)
	settings := s.settings(resource.DestinationSQS)
	settings.QueueURL = queue.URL
	return Place{settings, func() (messages []Message) {
		for _, m := range drain(t, queue) {
			values := map[string]string{}
			for name, attribute := range m.MessageAttributes {
				values[name] = attribute.StringValue
			}
			if overflow := values["hookline-attributes"]; overflow != "" {
				delete(values, "hookline-attributes")
				check(t, json.Unmarshal([]byte(overflow), &values))
			}
			messages = append(messages, decode(t, values, m.Body, m.Attributes["MessageGroupId"]))
		}
		return messages
	}}
}

// Kinesis makes a stream of one shard.
func Kinesis(t testing.TB) Place {
	t.Helper()
	s := Moto(t)
	settings := s.settings(resource.DestinationKinesis)
	settings.Stream = newName()
	s.Call(t, awsapi.Kinesis, "CreateStream", map[string]any{"StreamName": settings.Stream, "ShardCount": 1}, nil)
	var next struct{ ShardIterator string }
	s.Call(t, awsapi.Kinesis, "GetShardIterator",
		map[string]any{"StreamName": settings.Stream, "ShardId": "shardId-000000000000", "ShardIteratorType": "TRIM_HORIZON"}, &next)
	return Place{settings, func() (messages []Message) {
		var output struct {
			NextShardIterator string
			Records           []struct {
				Data         []byte
				PartitionKey string
			}
		}
		s.Call(t, awsapi.Kinesis, "GetRecords", map[string]any{"ShardIterator": next.ShardIterator}, &output)
		next.ShardIterator = output.NextShardIterator
		for _, record := range output.Records {
			var e envelope
			check(t, json.Unmarshal(record.Data, &e))
			messages = append(messages, decode(t, e.Attributes, e.Body, record.PartitionKey))
		}
		return messages
	}}
}

// EventBridge makes a bus, with a rule that passes Hookline's events to a queue.
func EventBridge(t testing.TB) Place {
	t.Helper()
	s := Moto(t)
	settings := s.settings(resource.DestinationEventBridge)
	settings.Bus = newName()
	queue := s.NewQueue(t, nil)
	var described struct{ Attributes struct{ QueueARN string } }
	s.Call(t, awsapi.SQS, "GetQueueAttributes", map[string]any{"QueueUrl": queue.URL, "AttributeNames": []string{"QueueArn"}}, &described)
	s.Call(t, awsapi.EventBridge, "CreateEventBus", map[string]any{"Name": settings.Bus}, nil)
	s.Call(t, awsapi.EventBridge, "PutRule",
		map[string]any{"EventBusName": settings.Bus, "Name": "all", "EventPattern": `{"source":["hookline"]}`}, nil)
	targets := []map[string]string{{"Id": "queue", "Arn": described.Attributes.QueueARN}}
	s.Call(t, awsapi.EventBridge, "PutTargets", map[string]any{"EventBusName": settings.Bus, "Rule": "all", "Targets": targets}, nil)
	return Place{settings, func() (messages []Message) {
		for _, m := range drain(t, queue) {
			var event struct{ Detail envelope }
			check(t, json.Unmarshal([]byte(m.Body), &event))
			messages = append(messages, decode(t, event.Detail.Attributes, event.Detail.Body, event.Detail.Subject))
		}
		return messages
	}}
}

// S3 makes a bucket in MinIO. Receive deletes the objects that it has read.
func S3(t testing.TB) Place {
	t.Helper()
	s := MinIO(t)
	settings := s.settings(resource.DestinationS3)
	settings.Bucket = newName()
	do := func(method, key string) awsapi.Response {
		t.Helper()
		response, err := s.Client.Do(t.Context(), awsapi.S3, awsapi.Request{Method: method, URL: s.Client.ObjectURL(settings.Bucket, key)})
		check(t, err)
		return response
	}
	do(http.MethodPut, "")
	return Place{settings, func() (messages []Message) {
		var listing struct {
			Keys []string `xml:"Contents>Key"`
		}
		check(t, xml.Unmarshal(do(http.MethodGet, "").Body, &listing))
		for _, key := range listing.Keys {
			object := do(http.MethodGet, key)
			m := Message{Header: http.Header{}, Body: object.Body, Key: key}
			for name, values := range object.Header {
				if attribute, found := strings.CutPrefix(name, "X-Amz-Meta-"); found {
					value, err := new(mime.WordDecoder).DecodeHeader(values[0])
					check(t, err)
					m.Header.Set(attribute, value)
				}
			}
			messages = append(messages, m)
			do(http.MethodDelete, key)
		}
		return messages
	}}
}

type envelope struct {
	Attributes    map[string]string
	Subject, Body string
}

func decode(t testing.TB, attributes map[string]string, body, key string) Message {
	t.Helper()
	m := Message{Header: http.Header{}, Body: []byte(body), Key: key}
	for name, value := range attributes {
		m.Header.Set(name, value)
	}
	if attributes["hookline-encoding"] == "base64" {
		var err error
		m.Body, err = base64.StdEncoding.DecodeString(body)
		check(t, err)
	}
	return m
}

func drain(t testing.TB, queue awsapi.Queue) (all []awsapi.Message) {
	t.Helper()
	for {
		messages, err := queue.Receive(t.Context(), 0, time.Hour)
		if check(t, err); len(messages) == 0 {
			return all
		}
		var handles []string
		for _, m := range messages {
			handles = append(handles, m.ReceiptHandle)
		}
		_, err = queue.Delete(t.Context(), handles)
		check(t, err)
		all = append(all, messages...)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
