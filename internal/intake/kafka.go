package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookline/hookline/internal/destination/kafka"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/resource"
)

const (
	defaultKafkaGroup = "hookline"
	// Brokers allow a session of this length by default.
	shortestKafkaSession = 6 * time.Second
	longestKafkaSession  = 30 * time.Minute
	kafkaHeartbeat       = time.Second
	kafkaFetchWait       = 500 * time.Millisecond
	kafkaCommitInterval  = 500 * time.Millisecond
	kafkaProbeInterval   = 2 * time.Second
	// maxKafkaBatch bounds what one of a producer's batches may be, compressed or not.
	maxKafkaBatch = 64 << 20
)

var kafkaType = brokerType{
	required: []string{"brokers", "topic"},
	optional: []string{"group", "tls", "ca_pem", "sasl_mechanism", "username", "password"},
	open: func(s settings) (source, error) {
		shared, err := s.asDestination(kafka.Sender{})
		return kafkaTopic{settings: shared, group: cmp.Or(s["group"], defaultKafkaGroup)}, err
	},
}

var (
	errTopicReplaced = errors.New("the topic was deleted and made again")
	errKafkaHungUp   = errors.New("the broker closed the connection: check its port, and the TLS settings and the password")
)

type kafkaTopic struct {
	settings resource.Destination
	group    string
}

func (k kafkaTopic) consume(ctx context.Context, in *intake) error {
	// Closing the client commits offsets and leaves the group, which only the end of this context cuts short.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	joined := wake.NewSignal()
	client, err := kgo.NewClient(append(k.options(in), kgo.WithContext(life),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { joined.Raise() }))...)
	if err != nil {
		return err
	}
	defer func() {
		defer time.AfterFunc(partingTime, end).Stop()
		client.CloseAllowingRebalance()
	}()
	topicID, err := k.lookUp(ctx, client)
	if err != nil {
		end() // Nothing has been read, so there is nothing to wait for.
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop(nil)
	watchers.Go(func() { stop(k.watch(ctx, client, topicID)) })
	watchers.Go(func() {
		if joined.Wait(ctx, wake.Forever) {
			in.status.setBroker(nil)
		}
	})
	stop(k.read(ctx, client, in))
	return context.Cause(ctx)
}

func (k kafkaTopic) options(in *intake) []kgo.Opt {
	dial := func(ctx context.Context, broker *url.URL) (net.Conn, error) {
		return in.network.DialOperatorsBroker(ctx, broker, k.settings.CAPEM)
	}
	// A node that dies loses its partitions about when it loses its endpoints.
	session := min(max(in.config.Lease.Duration, shortestKafkaSession), longestKafkaSession)
	return append(kafka.Options(k.settings, dial),
		kgo.ConsumerGroup(k.group),
		kgo.ConsumeTopics(k.settings.Topic),
		// Reading a record twice is harmless, and skipping one is not.
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(kafkaCommitInterval),
		// A partition then moves to another node only between batches.
		kgo.BlockRebalanceOnPoll(),
		kgo.SessionTimeout(session),
		kgo.RetryTimeoutFn(func(request int16) time.Duration {
			if request == kmsg.Metadata.Int16() { // A look-up that ran into its deadline would hide the cause.
				return kafkaProbeInterval
			}
			return session
		}),
		kgo.HeartbeatInterval(kafkaHeartbeat),
		kgo.FetchMaxBytes(batchBytes),
		kgo.FetchMaxWait(kafkaFetchWait),
		kgo.BrokerMaxReadBytes(maxKafkaBatch),
		kgo.MaxDecompressBatchBytes(maxKafkaBatch),
	)
}

// read publishes batches, and marks their offsets to be committed. It returns only with an error.
func (k kafkaTopic) read(ctx context.Context, client *kgo.Client, in *intake) error {
	for {
		fetches := client.PollRecords(ctx, batchMessages)
		if err := in.publish(ctx, kafkaMessages(fetches)); err != nil {
			return err
		}
		client.MarkCommitRecords(fetches.Records()...)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read the topic: %w", err)
		}
		client.AllowRebalance()
	}
}

func kafkaMessages(fetches kgo.Fetches) (messages []message) {
	fetches.EachTopic(func(topic kgo.FetchTopic) {
		topic.EachRecord(func(r *kgo.Record) {
			// Offsets begin again in a topic that is made again. Its id tells it apart, but Kafka
			// before 3.1 gives none, and a log that lost its end reuses offsets too. Hence the time.
			id := fmt.Sprintf("kafka/%s/%x/%d/%d", topic.Topic, topic.TopicID, r.Partition, r.Offset)
			messages = append(messages, message{id: id, stamp: r.Timestamp, body: r.Value})
		})
	})
	return messages
}

// watch returns once the topic is out of reach, or is another. The library would wait in silence for either to change.
func (k kafkaTopic) watch(ctx context.Context, client *kgo.Client, topicID [16]byte) error {
	for wake.Sleep(ctx, kafkaProbeInterval) {
		id, err := k.lookUp(ctx, client)
		if err != nil {
			return err
		}
		if id != topicID {
			return errTopicReplaced
		}
	}
	return nil
}

// lookUp returns the topic's id.
func (k kafkaTopic) lookUp(ctx context.Context, client *kgo.Client) (id [16]byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &k.settings.Topic}}
	response, err := request.RequestWith(ctx, client)
	if err == nil {
		for _, topic := range response.Topics {
			id = topic.TopicID
			err = kerr.ErrorForCode(topic.ErrorCode)
		}
	}
	if errors.Is(err, io.EOF) {
		return id, errKafkaHungUp
	}
	if err != nil {
		return id, fmt.Errorf("look up the topic: %w", err)
	}
	return id, nil
}
