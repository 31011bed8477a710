package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// messagesTime is how long the messages that came together may keep those behind them in the broker waiting.
const messagesTime = time.Second

// Message is what an intake has read from its broker.
type Message struct {
	// These three are the same whenever the message comes again, and together differ from any other's. Stamp may be zero.
	ID    string
	Stamp time.Time
	Body  []byte
	// Event is what the body says. If Fault is set, it is only as much as could be made out.
	Event resource.BatchEvent
	Fault error
}

// MessageRelay publishes one intake's messages in the way that the outbox's rows are. It is for one goroutine.
type MessageRelay struct {
	relay  *relay
	intake string
}

// NewMessageRelay returns the relay for the intake of a name.
func (s *Service) NewMessageRelay(intake string) *MessageRelay {
	return &MessageRelay{relay: s.newRelay(), intake: intake}
}

// Publish returns nil once every message is on disk: as an event, as a refused event, or waiting in the outbox.
// After an error, any of them may be, and it is safe to give them all again.
//
// A broker hands over its messages in one line, whatever their workspace. So those of a workspace that must wait are
// set aside in the outbox, and its later ones follow them there for as long as any is left.
func (m *MessageRelay) Publish(ctx context.Context, messages []Message) error {
	r := m.relay
	clear(r.restsUntil)
	rows := webhook.Map(messages, m.rowOf)
	workspaces := slices.Collect(maps.Keys(byWorkspace(rows)))
	behind, err := r.store.WorkspacesWithWaitingMessages(ctx, workspaces)
	if err != nil {
		return err
	}
	r.store.Preload(ctx, workspaces)
	for began := time.Now(); time.Since(began) < messagesTime && ctx.Err() == nil; {
		turns := byWorkspace(rows)
		for _, workspace := range slices.AppendSeq(slices.Clip(behind), maps.Keys(r.restsUntil)) {
			delete(turns, workspace)
		}
		if len(turns) == 0 {
			break
		}
		r.takeTurns(ctx, turns, len(workspaces) > 1)
		rows = slices.DeleteFunc(rows, func(row *store.OutboxRow) bool { return row.Relayed })
	}
	for _, row := range rows {
		if !row.Malformed { // The verdict of a transaction that failed does not stand.
			row.Refusal = nil
		}
	}
	return cmp.Or(ctx.Err(), r.store.SetAside(ctx, rows))
}

func (m *MessageRelay) rowOf(message Message) *store.OutboxRow {
	in := message.Event
	row := &store.OutboxRow{Intake: m.intake, MessageID: store.MessageID(message.ID, message.Stamp, message.Body)}
	fault := cmp.Or(message.Fault, checkStorable(in))
	if fault == nil {
		row.Workspace = in.Workspace
		row.IdempotencyKey = in.IdempotencyKey
		row.Event = *newEvent(in.EventInput)
		return row
	}
	// Its names are kept so that it can be recognised, and erased with its subject or its workspace.
	row.Workspace = storableName(in.Workspace)
	row.Event = webhook.Event{Type: storableName(in.Type), Subject: storableName(in.Subject), Data: message.Body}
	row.Malformed = true
	row.Refusal, _ = webhook.ProblemOf(fault)
	return row
}

// checkStorable refuses text that the outbox could not give back unchanged. The API refuses it too.
func checkStorable(in resource.BatchEvent) error {
	if sqldb.Storable(in.CallbackURL) != in.CallbackURL {
		return webhook.Invalid("callback_url", "must be UTF-8 text without control characters")
	}
	return cmp.Or(
		webhook.CheckLine("workspace", in.Workspace, webhook.MaxID),
		webhook.CheckLine("type", in.Type, webhook.MaxName),
		webhook.CheckLine("subject", in.Subject, webhook.MaxName),
		webhook.CheckLine("idempotency_key", in.IdempotencyKey, webhook.MaxName))
}

func storableName(name string) string {
	return sqldb.Storable(strings.Clone(name[:min(len(name), webhook.MaxID)]))
}

// WatchIntakes adds this node's intakes to the overview. It must be called before the server takes requests.
func (s *Service) WatchIntakes(states func() []resource.Intake) { s.intakes = states }
