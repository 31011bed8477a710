package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const topic = "events"

// rig is a sender that can connect to nothing but its cluster.
type rig struct {
	*kafkatest.Cluster
	t         *testing.T
	sender    Sender
	settings  resource.Destination
	strayDial atomic.Bool
}

func newRig(t *testing.T, cluster *kafkatest.Cluster) *rig {
	addresses := cluster.ListenAddrs()
	r := &rig{Cluster: cluster, t: t}
	r.settings = resource.Destination{Brokers: addresses, Topic: topic, TLS: new(cluster.CAPEM != ""), CAPEM: cluster.CAPEM}
	client, err := egress.New(egress.Options{
		Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if !slices.Contains(addresses, address) {
				r.strayDial.Store(true)
				return nil, errors.New("not a broker of this test")
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	r.sender = Sender{Client: client, Pool: brokerpool.New(client, share.New(&clock.Clock{}).Pool("connections", 100, 0))}
	t.Cleanup(r.sender.Close)
	return r
}

func message(id, subject string, size int) destination.Message {
	return destination.Message{ID: id, Type: "order.paid", Subject: subject, Body: make([]byte, size), Timeout: 30 * time.Second}
}

// expect sends messages in one call. Their causes are separated by spaces, with "ok" for none.
func (r *rig) expect(causes string, messages ...destination.Message) []webhook.Outcome {
	r.t.Helper()
	outcomes := r.sender.SendBulk(r.t.Context(), destination.Target{Settings: r.settings}, messages)
	for i, want := range strings.Fields(causes) {
		if o := outcomes[i]; string(o.Cause) != strings.TrimPrefix(want, "ok") || o.Final != (want == "too_large") {
			r.t.Fatalf("message %d: got %+v, want %s", i, o, want)
		}
	}
	return outcomes
}

func (r *rig) consume(count int) (records []*kgo.Record) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
	defer cancel()
	for consumer := r.Client(r.t, kgo.ConsumeTopics(topic)); len(records) < count; {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			r.t.Fatalf("after %d records: %v", len(records), err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

func idOf(record *kgo.Record) string { return string(record.Headers[0].Value) }

// refuseProduce responds to the next write with a code.
func (r *rig) refuseProduce(code *kerr.Error) {
	r.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: code.Code}}}}
		return response, nil, true
	})
}

func TestSubjectsChoosePartitionsAsForOtherProducers(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Start(t, kfake.SeedTopics(7, topic)))
	var requests atomic.Int64
	r.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		requests.Add(1)
		if acks := request.(*kmsg.ProduceRequest).Acks; acks != -1 {
			t.Errorf("acks is %d, and not all", acks)
		}
		return nil, nil, false
	})
	var messages []destination.Message
	for i := range bulkSize {
		messages = append(messages, message(fmt.Sprintf("%03d", i), fmt.Sprint("ord_", i%20), 10))
	}
	r.expect(strings.Repeat("ok ", bulkSize), messages...)
	if count := requests.Load(); count > 3 {
		t.Errorf("three brokers got %d requests", count)
	}
	records := r.consume(bulkSize)
	producer, last := r.Client(t, kgo.ProducerLinger(0)), map[string]string{}
	for _, record := range records {
		key := string(record.Key)
		if last[key] == "" {
			theirs, err := producer.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: record.Key}).First()
			if err != nil || theirs.Partition != record.Partition {
				t.Errorf("%s is in partition %d, and another producer chose %d (%v)", key, record.Partition, theirs.Partition, err)
			}
		}
		if idOf(record) <= last[key] {
			t.Errorf("%s came after %s", idOf(record), last[key])
		}
		last[key] = idOf(record)
	}
}

func TestARecordThatIsTooLargeFailsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Start(t))
	if err := r.CreateTopic(topic, 1, map[string]string{"max.message.bytes": "1000"}); err != nil {
		t.Fatal(err)
	}
	r.expect("ok ok too_large ok too_large ok", message("a", "", 600), message("b", "", 600), message("c", "", 1000),
		message("d", "", 600), message("e", "", 2<<20), message("f", "", 600))
	if got := webhook.Map(r.consume(4), idOf); !slices.Equal(got, []string{"a", "b", "d", "f"}) {
		t.Errorf("the topic has %v", got)
	}
}

func TestOnlyAMovedPartitionIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Start(t, kfake.SeedTopics(1, topic)))
	m := message("a", "", 1)
	r.expect("ok", m)
	if err := r.MoveTopicPartition(topic, 0, (r.LeaderFor(topic, 0)+1)%3); err != nil {
		t.Fatal(err)
	}
	r.expect("ok", m)
	if err := r.RemoveNode(r.LeaderFor(topic, 0)); err != nil {
		t.Fatal(err)
	}
	r.expect("ok", m)
	for code, cause := range map[*kerr.Error]string{
		kerr.NotEnoughReplicas: "unavailable", kerr.RequestTimedOut: "unavailable", kerr.TopicAuthorizationFailed: "denied",
		kerr.ThrottlingQuotaExceeded: "throttled", kerr.InvalidRecord: "rejected",
	} {
		r.refuseProduce(code) // A second try would succeed.
		r.expect(cause, m)
	}
	r.settings.Topic = "missing"
	r.expect("not_found", m)
}

func TestWhatAClusterSaysIsNotTrusted(t *testing.T) {
	t.Parallel()
	for cause, broker := range map[string]kmsg.MetadataResponseBroker{
		"blocked": {Host: "127.0.0.2", Port: 9092},
		"network": {Host: "127.0.0.1", Port: 9092, Rack: new(strings.Repeat("x", maxResponse))},
	} {
		r := newRig(t, kafkatest.Start(t, kfake.NumBrokers(1)))
		r.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
			r.KeepControl()
			response := request.ResponseKind().(*kmsg.MetadataResponse)
			response.Brokers = []kmsg.MetadataResponseBroker{broker}
			response.Topics = []kmsg.MetadataResponseTopic{{Topic: new(topic), Partitions: make([]kmsg.MetadataResponseTopicPartition, 1)}}
			return response, nil, true
		})
		r.expect(cause, message("a", "", 1))
		if r.strayDial.Load() {
			t.Errorf("%s: the advertised address was dialled", cause)
		}
	}
	if _, _, err := (boundedSession{}).Challenge([]byte("r=nonce,s=c2FsdA==,i=1000000")); !errors.Is(err, errCostlyLogin) {
		t.Errorf("a million iterations: got %v", err)
	}
}

func TestASilentBrokerTimesOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.Start(t, kfake.SeedTopics(1, topic)))
	m := message("a", "", 1)
	r.expect("ok", m)
	r.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
	m.Timeout = 200 * time.Millisecond
	r.expect("timeout", m)
}

func TestEachMechanismLogsIn(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkatest.StartSecure(t, kfake.SeedTopics(1, topic)))
	m := message("a", "", 1)
	if o := r.expect("network", m)[0]; !strings.Contains(o.Message, "SASL") {
		t.Errorf("without a login: %s", o.Message)
	}
	r.settings.Username = kafkatest.Username
	for r.settings.SASLMechanism = range mechanisms {
		r.settings.Password = kafkatest.Password
		r.expect("ok", m)
		r.settings.Password = "wrong"
		r.expect("auth", m)
	}
	r.settings.CAPEM = ""
	r.expect("tls", m)
}

func TestCheckNamesTheField(t *testing.T) {
	for field, settings := range map[string]resource.Destination{
		"brokers":        {Brokers: []string{"broker.example"}, Topic: topic},
		"topic":          {Topic: "a b"},
		"sasl_mechanism": {Topic: topic, Username: "u"},
		"password":       {Topic: topic, SASLMechanism: "PLAIN", Username: "u"},
		"ca_pem":         {Topic: topic, CAPEM: "text"},
	} {
		if err := (Sender{}).Check(destination.Target{Settings: settings}); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
