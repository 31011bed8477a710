//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func TestOrderedBatchesGoOnFromAnImportThroughAKill(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.Postgres(t), shortLease)
	var mu sync.Mutex
	var batches [][]int
	received := func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(batches)
	}
	receiver := testkit.NewReceiver(t)
	receiver.Handle(func(_ http.ResponseWriter, r *http.Request) {
		var batch struct{ Events []struct{ Sequence int } }
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			t.Error(err)
		}
		var numbers []int
		for _, e := range batch.Events {
			numbers = append(numbers, e.Sequence)
		}
		mu.Lock()
		batches = append(batches, numbers)
		second := len(batches) == 2
		mu.Unlock()
		if second { // It stays open until its sender dies.
			<-r.Context().Done()
		}
	})

	endpoint := resource.ImportedEndpoint{ID: "orders", NextSequence: 11, EndpointInput: resource.EndpointInput{
		URL: &receiver.URL, EventTypes: []string{"*"}, SigningSecret: new(signature.NewSecret()),
		Ordering: new(resource.OrderEndpoint), Batch: &resource.EndpointBatch{MaxEvents: 3, MaxWait: 300}}}
	testkit.Must(c.nodes[0].Client.Import(t.Context(), resource.Import{
		Workspaces: []resource.ImportedWorkspace{{Workspace: "acme", Endpoints: []resource.ImportedEndpoint{endpoint}}}}))(t)
	for i := range 8 {
		c.nodes[i%len(c.nodes)].Publish("acme", "order.paid", `{}`)
	}
	testkit.AwaitRows(t, c.db, "deliveries WHERE status = 'delivered'", 3)
	receiver.Wait(2)
	victim := c.owner("acme")
	victim.Kill()

	witness := c.other(victim)
	witness.WaitDeliveries("acme", resource.Delivered, 6)
	witness.Publish("acme", "order.paid", `{}`)
	witness.WaitDeliveries("acme", resource.Delivered, 9)
	testkit.Equal(t, "the batches", received(), "[[11 12 13] [14 15 16] [14 15 16] [17 18 19]]")
	testkit.Equal(t, "deliveries with other than one attempt on record", c.db.Count("deliveries WHERE attempts <> 1"), 0)
}
