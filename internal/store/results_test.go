package store

import (
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

func TestALateFailureDoesNotQuoteAnErasedEvent(t *testing.T) {
	OnEngines(t, func(t *testing.T, opts Options) {
		n := NewSteppedNode(t, opts)
		fail := func(cause webhook.Cause, erased bool) {
			delivery, err := n.publish()
			NoError(t, err)
			if erased { // The erasure commits while the result waits for the writer.
				n.Exec(`UPDATE hookline.deliveries SET status = 'dropped', cause = $2 WHERE id = $1`, delivery, webhook.CauseErased)
			}
			n.Record(&Result{Lane: SteppedLane, Delivery: delivery, Node: n.Node(), Status: webhook.Failed,
				Cause: cause, Message: "Lovelace"}, true)
			n.step()
		}
		for cause, column := range map[webhook.Cause]string{webhook.CauseFilter: "filter_error", webhook.CauseTransform: "transform_error"} {
			quoting := `SELECT count(*) FROM hookline.lanes WHERE ` + column + ` = 'Lovelace'`
			fail(cause, true)
			n.Expect(0, quoting)
			fail(cause, false)
			n.Expect(1, quoting)
		}
	})
}
