package kafka

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// maxLayoutAge is how long new partitions can go unnoticed.
	maxLayoutAge = time.Minute
	noLeader     = -1
)

// layout is what the cluster said about the topic. It never changes.
type layout struct {
	topicID [16]byte
	leaders []int32 // by partition
	learned time.Time
}

// currentLayout returns the remembered layout, or else asks for it.
func (c *client) currentLayout(ctx context.Context) (*layout, error) {
	select {
	case c.lookingUp <- struct{}{}:
		defer func() { <-c.lookingUp }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l := c.layout.Load(); l != nil && time.Since(l.learned) < maxLayoutAge {
		return l, nil
	}
	response, err := c.askAnyBroker(ctx)
	if err != nil {
		return nil, err
	}
	l, err := newLayout(response)
	c.layout.Store(l)
	return l, err
}

// askAnyBroker goes on to the next broker while it gets no response. The library takes them in turn.
func (c *client) askAnyBroker(ctx context.Context) (response *kmsg.MetadataResponse, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.topic}}
	for range min(len(c.kafka.SeedBrokers())+len(c.kafka.DiscoveredBrokers()), maxBrokers) {
		response, err = request.RequestWith(ctx, c.kafka)
		if _, responded := errors.AsType[*kerr.Error](err); err == nil || responded || ctx.Err() != nil {
			break
		}
	}
	return response, err
}

func newLayout(response *kmsg.MetadataResponse) (*layout, error) {
	if len(response.Topics) != 1 {
		return nil, errNotKafka
	}
	topic := response.Topics[0]
	if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
		return nil, err
	}
	if len(topic.Partitions) == 0 {
		return nil, kerr.LeaderNotAvailable
	}
	l := &layout{topicID: topic.TopicID, leaders: make([]int32, len(topic.Partitions)), learned: time.Now()}
	for _, p := range topic.Partitions {
		if p.Partition < 0 || int(p.Partition) >= len(l.leaders) {
			return nil, errNotKafka
		}
		l.leaders[p.Partition] = max(p.Leader, noLeader)
	}
	return l, nil
}

// assign groups records by leader and partition. Those without a key share one partition, which makes one batch of them.
func (l *layout) assign(records []*record) map[int32]batches {
	keyless := rand.IntN(len(l.leaders))
	for range l.leaders {
		if l.leaders[keyless] == noLeader {
			keyless = (keyless + 1) % len(l.leaders)
		}
	}
	byKey := kgo.StickyKeyPartitioner(nil).ForTopic("")
	byLeader := map[int32]batches{}
	for _, r := range records {
		partition := keyless
		if r.Key != nil {
			partition = byKey.Partition(&kgo.Record{Key: r.Key}, len(l.leaders))
		}
		leader := l.leaders[partition]
		if byLeader[leader] == nil {
			byLeader[leader] = batches{}
		}
		byLeader[leader][int32(partition)] = append(byLeader[leader][int32(partition)], r)
	}
	return byLeader
}
