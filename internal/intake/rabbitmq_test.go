package intake

import (
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// endlessSocket always has more to read.
type endlessSocket struct{ net.Conn }

func (endlessSocket) Read(p []byte) (int, error) { return len(p), nil }

// subscribeToBacklog reads as the library does, with no regard for what has been handed over.
func subscribeToBacklog(t *testing.T, size int) *subscription {
	socket := &rationedSocket{Conn: endlessSocket{}, left: batchBytes, more: make(chan struct{}), done: t.Context().Done()}
	deliveries := make(chan amqp.Delivery, 100*batchMessages)
	go func() {
		for body := make([]byte, size); ; time.Sleep(20 * time.Microsecond) {
			if _, err := io.ReadFull(socket, body); err != nil {
				return
			}
			deliveries <- amqp.Delivery{Body: body}
		}
	}()
	return &subscription{socket: socket, deliveries: deliveries}
}

func TestABacklogComesInFullBatchesWithLittleReadAhead(t *testing.T) {
	const batches = 10
	for size, full := range map[int]int{1200: batchMessages, 1 << 20: 4} {
		synctest.Test(t, func(t *testing.T) {
			s := subscribeToBacklog(t, size)
			var counts []int
			for range batches {
				batch, err := s.next(t.Context(), longestLinger)
				if err != nil {
					t.Fatal(err)
				}
				counts = append(counts, len(batch))
				time.Sleep(longestLinger) // The batch is being stored.
				if ahead := len(s.deliveries) * size; ahead > batchBytes+size {
					t.Errorf("%d bytes were read ahead", ahead)
				}
			}
			if !slices.Equal(counts, slices.Repeat([]int{full}, batches)) {
				t.Errorf("messages of %d bytes came in batches of %v, want %d each", size, counts, full)
			}
		})
	}
}
