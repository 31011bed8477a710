package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

// customProfiles holds a contract that gives up on an endpoint in seconds, where standard takes days.
var customProfiles = map[string]any{"impatient": map[string]any{
	"extends": "standard", "retry": map[string]any{"schedule": []any{"1s", "2s"}}, "disable_after": "2s",
}}

// owner is the id of each customer's one member.
const owner = "owner"

type customer struct {
	id, name, profile string
	endpoints         []endpoint
}

type endpoint struct {
	id, description string
	subscription    string
	statuses        []int  // the statuses that its receiver gives, in rotation
	profile         string // if not its customer's
	transform       string
}

var (
	healthy = []int{http.StatusOK}
	flaky   = []int{http.StatusServiceUnavailable, http.StatusOK, http.StatusOK}
	dead    = []int{http.StatusInternalServerError}
)

var customers = []customer{
	{"acme", "Acme Supplies", "standard", []endpoint{
		{id: "orders", description: "Order service", subscription: "*", statuses: healthy},
		{id: "warehouse", description: "Warehouse: fails one request in three; watch it retry", subscription: "order.*", statuses: flaky},
		{id: "old-crm", description: "Retired CRM: always fails, and is disabled within seconds", subscription: "order.*", statuses: dead,
			profile: "impatient"},
	}},
	{"northwind", "Northwind Traders", "timestamped", []endpoint{
		{id: "billing", description: "Billing service", subscription: "*", statuses: healthy},
		{id: "ledger", description: "Ledger: gets each event in a shape of its own", subscription: "*", statuses: healthy,
			transform: `{"event": event_type, "ref": subject, "cents": int((has(data.total) ? data.total : data.amount) * 100.0 + 0.5)}`},
	}},
	{"globex", "Globex", "flat", []endpoint{{id: "backend", description: "Main backend", subscription: "*", statuses: healthy}}},
	{"initech", "Initech", "simple", []endpoint{{id: "chat", description: "Chat notifications", subscription: "*", statuses: healthy}}},
}

const orderSchema = `{"type":"object","required":["order_id","total"],` +
	`"properties":{"order_id":{"type":"string"},"total":{"type":"number","minimum":0}}}`

// liveTypes are published in turn. Their count and the customers' share no factor, so each customer gets every one.
var liveTypes = []struct{ name, description, schema, subject, data string }{
	{"order.created", "A customer placed an order.", orderSchema, "ord_%d", `{"order_id":%q,"total":%d.50,"currency":"EUR"}`},
	{"invoice.paid", "An invoice was paid in full.", "", "inv_%d", `{"invoice_id":%q,"amount":%d.00,"method":"card"}`},
	{"order.shipped", "An order left the warehouse.", orderSchema, "ord_%d", `{"order_id":%q,"total":%d.90,"carrier":"post"}`},
}

func sampleEvent(n int) resource.EventInput {
	t := liveTypes[n%len(liveTypes)]
	subject := fmt.Sprintf(t.subject, 1000+n)
	return resource.EventInput{Type: t.name, Subject: subject, Data: fmt.Appendf(nil, t.data, subject, 20+n*37%180)}
}

// seed makes the catalog, and the customers with their owners and receivers.
func seed(ctx context.Context, host *client.Client, receivers *receivers, profiles profile.Set) error {
	planned := resource.EventTypeInput{Description: "An order was refunded.", Status: resource.TypePlanned}
	if _, err := host.PutEventType(ctx, "order.refunded", planned); err != nil {
		return err
	}
	for i, t := range liveTypes {
		eventType := resource.EventTypeInput{Description: t.description, Example: sampleEvent(i).Data, Schema: []byte(t.schema)}
		if _, err := host.PutEventType(ctx, t.name, eventType); err != nil {
			return err
		}
	}
	for _, c := range customers {
		if _, err := host.PutWorkspace(ctx, c.id, resource.WorkspaceInput{Name: &c.name, Profile: &c.profile}); err != nil {
			return err
		}
		member := resource.MemberInput{Email: new(owner + "@" + c.id + ".example"), Role: new(resource.RoleOwner)}
		if _, err := host.PutMember(ctx, c.id, owner, member); err != nil {
			return err
		}
		for _, e := range c.endpoints {
			contract := cmp.Or(e.profile, c.profile)
			secret := signature.NewSecret()
			url := receivers.add(c.id+"/"+e.id, profiles[contract].Verifier(secret), e)
			_, err := host.PutEndpoint(ctx, c.id, e.id, resource.EndpointInput{
				URL: &url, Description: &e.description, EventTypes: []string{e.subscription}, Profile: &contract,
				SigningSecret: &secret, Transform: &e.transform})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
