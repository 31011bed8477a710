package sqldb

// Table is one of Hookline's own tables.
type Table struct {
	// PrimaryKey lists its columns. It is set where the pruner deletes by it.
	PrimaryKey string
	// Purged is set if a workspace's rows are found by the column "workspace",
	// and can be deleted in any order. The log and the lanes have stages of their own.
	Purged bool
	// Expires is set if a row is deleted once its column "expires_at" has passed.
	Expires bool
}

// Tables lists every table that the migrations make. The schema may also hold
// an application's tables, so nothing else is ever pruned, Purged or copied.
var Tables = map[string]Table{
	"accounts":           {PrimaryKey: "id", Purged: true},
	"api_keys":           {PrimaryKey: "id", Purged: true},
	"attempts":           {},
	"audit":              {PrimaryKey: "id", Purged: true},
	"broadcasts":         {PrimaryKey: "id"},
	"broadcast_events":   {},
	"broadcast_payloads": {},
	"broadcast_refusals": {PrimaryKey: "broadcast, workspace", Purged: true},
	"catch_ups":          {PrimaryKey: "id", Purged: true},
	"changes":            {},
	"deliveries":         {},
	"downtime":           {PrimaryKey: "lane, ended_at, began_at"},
	"endpoints":          {PrimaryKey: "id", Purged: true},
	"event_terms":        {PrimaryKey: "workspace, term, event", Purged: true},
	"event_types":        {},
	"event_uids":         {},
	"events":             {},
	"folds":              {PrimaryKey: "lane", Purged: true},
	"idempotency_keys":   {PrimaryKey: "id", Expires: true},
	"imports":            {PrimaryKey: "workspace, endpoint_id", Purged: true},
	"lanes":              {},
	"mail":               {PrimaryKey: "id", Purged: true},
	"members":            {PrimaryKey: "id", Purged: true},
	"migrations":         {},
	"nodes":              {},
	"notices":            {PrimaryKey: "id", Purged: true},
	"notifications":      {PrimaryKey: "id", Purged: true},
	"notification_marks": {PrimaryKey: "workspace, member, notification", Purged: true},
	"outbox":             {PrimaryKey: "id", Purged: true},
	"payload_expiries":   {PrimaryKey: "event", Purged: true},
	"profiles":           {},
	"refusals":           {PrimaryKey: "id", Purged: true, Expires: true},
	"replay_rounds":      {PrimaryKey: "lane"},
	"replay_tasks":       {PrimaryKey: "id", Purged: true},
	"responses":          {PrimaryKey: "id", Purged: true, Expires: true},
	"scheduled_events":   {PrimaryKey: "event", Purged: true},
	"secrets":            {PrimaryKey: "owner, kind", Purged: true},
	"settings":           {},
	"sources":            {PrimaryKey: "id", Purged: true},
	"staff":              {},
	"staff_removals":     {},
	"stats":              {PrimaryKey: "lane, hour"},
	"throttles":          {PrimaryKey: "id", Expires: true},
	"tokens":             {PrimaryKey: "id", Purged: true, Expires: true},
	"totals":             {PrimaryKey: "minute"},
	"transforms":         {},
	"unfiled":            {},
	"workspace_events":   {},
	"workspaces":         {},
}
