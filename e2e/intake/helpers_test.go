package intake

import (
	"fmt"
	"net"
	"strconv"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// numbered returns messages whose data counts from first. Every second one has an idempotency key.
func numbered(workspace string, first, count int) (bodies []string) {
	for n := first; n < first+count; n++ {
		key := ""
		if n%2 == 1 {
			key = fmt.Sprintf(`"idempotency_key":"key-%d",`, n)
		}
		bodies = append(bodies, fmt.Sprintf(`{"workspace":%q,%s"type":"order.paid","data":%d}`, workspace, key, n))
	}
	return bodies
}

// inSequence returns the numbers that a workspace's one endpoint has deliveries of, in the order of their sequence.
func inSequence(t *testing.T, db *testkit.Storage, workspace string) (numbers []int) {
	t.Helper()
	rows := testkit.Must(db.DB().QueryContext(t.Context(), db.SQL(`SELECT e.data FROM hookline.deliveries d
		JOIN hookline.events e ON e.id = d.event JOIN hookline.workspaces w ON w.id = d.workspace
		WHERE w.public_id = $1 ORDER BY d.sequence`), workspace))(t)
	defer rows.Close()
	for rows.Next() {
		var data []byte
		testkit.Check(t, rows.Scan(&data))
		numbers = append(numbers, testkit.Must(strconv.Atoi(string(data)))(t))
	}
	testkit.Check(t, rows.Err())
	return numbers
}

func upTo(count int) (numbers []int) {
	for n := range count {
		numbers = append(numbers, n)
	}
	return numbers
}

func stateOf(t *testing.T, n *testkit.Node) resource.Intake {
	t.Helper()
	return testkit.Must(n.Client.Overview(t.Context()))(t).IntakesOnThisNode[0]
}

func awaitUp(t *testing.T, n *testkit.Node) {
	t.Helper()
	testkit.Eventually(t, "the intake is up", func() bool { return stateOf(t, n).Up })
}

// tap decides the fate of each piece that passes over one connection. Its two directions call it concurrently.
type tap func(piece []byte, toServer bool) verdict

type verdict int

const (
	pass verdict = iota
	discard
	hangUp
)

func discardIf(condition bool) verdict {
	if condition {
		return discard
	}
	return pass
}

// newLink returns the address of a TCP proxy to a server.
func newLink(t *testing.T, server string, newTap func() tap) string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			judge := newTap()
			go forward(near, far, judge, true)
			go forward(far, near, judge, false)
		}
	}()
	return listener.Addr().String()
}

func forward(from, to net.Conn, judge tap, toServer bool) {
	defer from.Close()
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		fate := judge(buffer[:n], toServer)
		if err != nil || fate == hangUp {
			return
		}
		if fate == pass {
			_, _ = to.Write(buffer[:n]) // The other direction notices a failure.
		}
	}
}
