package intake

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/rabbittest"
)

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	// These mostly wait for their brokers' timeouts, so they run together however few cores there are.
	var brokers sync.WaitGroup
	for name, newBroker := range map[string]func(*testing.T) broker{"kafka": newKafka, "rabbitmq": newRabbit, "sqs": newSQS} {
		brokers.Go(func() {
			t.Run(name, func(t *testing.T) { surviveKills(t, newBroker, name == "kafka") })
		})
	}
	brokers.Wait()
}

func surviveKills(t *testing.T, newBroker func(*testing.T) broker, ordered bool) {
	const wave = 15 // messages for each workspace
	workspaces := []string{"a", "b", "c", "d"}
	db := testkit.Postgres(t)
	b := newBroker(t)
	receiver := testkit.NewReceiver(t)
	lease := testkit.Flags("--lease=3s")
	nodes := []*testkit.Process{db.StartProcess(b.config, lease), db.StartProcess(b.config, lease)}
	for _, workspace := range workspaces {
		nodes[0].Workspace(workspace, "")
		nodes[0].Endpoint(workspace, receiver.URL)
	}
	each := 0
	sendWave := func() {
		for _, workspace := range workspaces {
			b.send(workspace, numbered(workspace, each, wave)...)
		}
		each += wave
	}
	awaitStored := func() {
		testkit.Eventually(t, "all are stored", func() bool { return db.Count("events") >= each*len(workspaces) })
	}
	for _, node := range nodes {
		awaitUp(t, node.Node)
	}
	sendWave()
	awaitStored()

	// The nodes die with one wave committed and not acknowledged, and the next read and not committed.
	b.losingAcks.Store(true)
	sendWave()
	b.send("a", "not JSON")
	awaitStored()
	testkit.AwaitRows(t, db, "outbox WHERE refused_at > 0", 1)
	mend := db.Stall()
	sendWave()
	testkit.Eventually(t, "a commit waits", func() bool {
		return db.Int(`SELECT count(*) FROM pg_locks WHERE relation = 'hookline.events'::regclass AND NOT granted`) > 0
	})
	for _, node := range nodes {
		node.Kill()
	}
	mend()
	b.losingAcks.Store(false)
	for _, node := range nodes {
		node.Restart()
	}
	sendWave()
	testkit.Eventually(t, "the second wave has come again", func() bool {
		return stateOf(t, nodes[0].Node).Messages+stateOf(t, nodes[1].Node).Messages > int64(3*wave*len(workspaces))
	})

	// One dies under way, and the other takes over.
	sendWave()
	nodes[0].Kill()
	sendWave()
	awaitStored()
	testkit.Eventually(t, "all are acknowledged", b.acknowledged)
	testkit.AwaitRows(t, db, "outbox", 1)
	for _, workspace := range workspaces {
		numbers := inSequence(t, db, workspace)
		if !ordered { // Nodes that share a queue keep no order.
			slices.Sort(numbers)
		}
		testkit.Equal(t, "the events of "+workspace, numbers, upTo(each))
	}
	testkit.AwaitRows(t, db, "deliveries WHERE status = 'delivered'", each*len(workspaces))
}

func TestCommitWithALostReplyIsNotMadeTwice(t *testing.T) {
	t.Parallel()
	db := testkit.Postgres(t)
	rabbit := rabbittest.Start(t)
	channel := rabbit.Channel(t)
	queue := rabbittest.Queue(t, channel, nil)

	const marker = "in-doubt"
	var lost atomic.Bool
	database := testkit.Must(url.Parse(db.URL))(t)
	database.Host = newLink(t, database.Host, func() tap {
		var carriedEvent atomic.Bool
		return func(piece []byte, toServer bool) verdict {
			if toServer && bytes.Contains(piece, []byte(marker)) {
				carriedEvent.Store(true)
			}
			if !toServer && carriedEvent.Load() && bytes.Contains(piece, []byte("COMMIT")) && !lost.Swap(true) {
				return hangUp
			}
			return pass
		}
	})
	query := database.Query()
	query.Set("sslmode", "disable")
	database.RawQuery = query.Encode()
	s := db.Start(testkit.Flags("--database-url="+database.String()),
		configOf("type: rabbitmq, queue: %s, url: %q, ca_pem: %q", queue, rabbit.TLSURL, rabbit.CAPEM))
	s.Workspace("acme", "")
	send := func(data string) {
		body := `{"workspace":"acme","type":"a","data":"` + data + `"}`
		testkit.Check(t, channel.Publish("", queue, false, false, amqp.Publishing{Body: []byte(body)}))
	}
	settle := func(messages int) {
		testkit.Eventually(t, "the messages are taken", func() bool { return stateOf(t, s.Node).Messages == int64(messages) })
		testkit.AwaitRows(t, db, "outbox", 0)
		testkit.Equal(t, "events", db.Count("events"), messages)
	}
	send(marker)
	settle(1)
	testkit.Equal(t, "the reply was lost", lost.Load(), true)

	// Messages without an id are never taken for each other. These are also more than the socket is read at once.
	const large = 100
	for range large {
		send(strings.Repeat("x", 100<<10))
	}
	settle(1 + large)
	s.Stop()
	testkit.Equal(t, "messages left", testkit.Must(channel.QueueDelete(queue, false, false, false))(t), 0)
}
