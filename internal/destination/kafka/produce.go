package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxRequestData keeps a request of several records under the limit that Kafka and hosted services have by default.
const maxRequestData = 900 << 10

// batches holds the records for one broker, by partition.
type batches map[int32][]*record

// produce writes records, and leaves each with its error.
//
// A remembered layout may name a broker that has since restarted or handed its partitions on. That says nothing about
// the cluster's health, so records that meet with it go once more under a new layout, at no cost to their retries.
func (c *client) produce(ctx context.Context, records []*record) {
	for began := time.Now(); ; {
		l, err := c.currentLayout(ctx)
		if err != nil {
			settle(records, err)
			return
		}
		c.writeAll(ctx, l, records)
		records = slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return !mayHaveMoved(r.err) })
		if len(records) == 0 {
			return
		}
		c.layout.CompareAndSwap(l, nil)
		if !l.learned.Before(began) || ctx.Err() != nil {
			return
		}
	}
}

// writeAll writes to the leaders at once, so that one which hangs fails no other's records.
func (c *client) writeAll(ctx context.Context, l *layout, records []*record) {
	var leaders sync.WaitGroup
	for leader, all := range l.assign(records) {
		leaders.Go(func() {
			for len(all) > 0 {
				c.write(ctx, l, leader, all.cut(maxRequestData))
			}
		})
	}
	leaders.Wait()
}

// cut removes and returns the first records of the batches: as many as fit in size, and at least one.
func (all batches) cut(size int) batches {
	first := batches{}
	for partition, records := range all {
		for i, r := range records {
			if size -= len(r.Value); size < 0 && len(first) > 0 {
				all[partition] = records[i:]
				return first
			}
			first[partition] = records[:i+1]
		}
		delete(all, partition)
	}
	return first
}

// write makes one request. A broker refuses a batch as a whole, so one that it finds fault with is halved until the
// record to blame stands alone.
func (c *client) write(ctx context.Context, l *layout, leader int32, b batches) {
	codes, err := c.request(ctx, l, leader, b)
	for partition, records := range b {
		code, mentioned := codes[partition]
		switch refusal := kerr.ErrorForCode(code); {
		case err != nil:
			settle(records, err)
		case !mentioned:
			settle(records, errNotKafka)
		case blamesRecord(refusal) && len(records) > 1:
			half := len(records) / 2
			c.write(ctx, l, leader, batches{partition: records[:half]})
			c.write(ctx, l, leader, batches{partition: records[half:]})
		default:
			settle(records, refusal)
		}
	}
}

// request returns the leader's code for each partition.
func (c *client) request(ctx context.Context, l *layout, leader int32, b batches) (map[int32]int16, error) {
	if leader == noLeader {
		return nil, kerr.LeaderNotAvailable
	}
	topic := kmsg.ProduceRequestTopic{Topic: c.topic, TopicID: l.topicID}
	for partition, records := range b {
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition, Records: encodeBatch(records)})
	}
	deadline, _ := ctx.Deadline()
	request := kmsg.NewPtrProduceRequest() // The client fills in its acks.
	request.Topics = []kmsg.ProduceRequestTopic{topic}
	request.TimeoutMillis = int32(max(time.Until(deadline).Milliseconds(), 1))
	response, err := request.RequestWith(ctx, c.kafka.Broker(int(leader)))
	if err != nil {
		return nil, leaderError{err}
	}
	codes := map[int32]int16{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			codes[p.Partition] = p.ErrorCode
		}
	}
	return codes, nil
}
