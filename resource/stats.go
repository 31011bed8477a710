package resource

import "time"

// Stats sums up the attempts of an endpoint or a workspace.
type Stats struct {
	Last7Days  Totals  `json:"last_7_days" doc:"The attempts of this hour and the 167 before it."`
	Last30Days Totals  `json:"last_30_days" doc:"The attempts of this hour and the 719 before it."`
	Series     []Point `json:"series" doc:"The hours of the last 30 days that had attempts, oldest first."`
}

// Totals counts attempts.
type Totals struct {
	Attempts    int64    `json:"attempts" doc:"How many attempts were made."`
	Succeeded   int64    `json:"succeeded" doc:"How many of them were acknowledged."`
	SuccessRate *float64 `json:"success_rate" doc:"From 0 to 1; null with no attempts."`
	LatencyMS   float64  `json:"latency_ms" doc:"The mean duration of an attempt."`
}

// Point is one step of a time series.
type Point struct {
	Time time.Time `json:"time" doc:"The start of the step."`
	Totals
}

// Overview is the state of the whole server at a glance.
type Overview struct {
	Paused           bool              `json:"paused" doc:"The whole server holds its deliveries."`
	RestoredTo       *time.Time        `json:"restored_to" doc:"Set from a restore until the server is resumed. Events and changes after this time are gone."`
	Nodes            int               `json:"nodes" doc:"How many nodes are running."`
	Backlog          Backlog           `json:"backlog" doc:"The deliveries that are not finished."`
	Series           []Point           `json:"series" doc:"The minutes of the last hour that had attempts, oldest first."`
	FailingEndpoints []FailingEndpoint `json:"failing_endpoints" doc:"At most 20, the longest failing first."`

	DisabledEndpoints []FailingEndpoint `json:"disabled_endpoints" doc:"At most 20 of those that were disabled for failing, in the same order."`
	BehindEndpoints   []FailingEndpoint `json:"behind_endpoints" doc:"At most 20 whose last attempt succeeded while earlier events wait for a retry, in the same order."`
	Failing           Failures          `json:"failing" doc:"The sum of all the endpoints that are failing, or were disabled for it."`
	FailureCauses     []FailureCause    `json:"failure_causes" doc:"The same by cause and host, the most common cause first."`

	Outbox              OutboxBacklog   `json:"outbox" doc:"What the SQL function has published or an intake has set aside, and is not stored as events yet."`
	BusiestWorkspaces   []BusyWorkspace `json:"busiest_workspaces" doc:"At most 10, the busiest first."`
	ThrottledOnThisNode []Throttled     `json:"throttled_on_this_node" doc:"Whom the node that responds has refused or held back in the last hour: at most 20, the most often first. Other nodes have their own lists."`
	IntakesOnThisNode   []Intake        `json:"intakes_on_this_node" doc:"The topics and queues that the node that responds publishes from."`
}

// BusyWorkspace is a workspace that has been sending much.
type BusyWorkspace struct {
	WorkspaceID string `json:"workspace_id" doc:"The workspace's id."`
	Attempts    int64  `json:"attempts" doc:"On all nodes, in this hour of the clock and the one before."`
}

// Throttled is a workspace or a caller that has been short of one of a node's resources.
type Throttled struct {
	WorkspaceID *string   `json:"workspace_id" doc:"The workspace's id. Null for work that names none."`
	Caller      *string   `json:"caller" doc:"For work that names no workspace: a key's id, admin key, operator or anonymous."`
	Resource    string    `json:"resource" doc:"What it was last short of."`
	Count       int64     `json:"count" doc:"How often it has been refused or held back since the node started."`
	LastAt      time.Time `json:"last_at" doc:"When it was last refused or held back."`
}

// Backlog counts the deliveries that are not finished.
type Backlog struct {
	Pending     int64      `json:"pending" doc:"Deliveries that wait for their turn."`
	Retrying    int64      `json:"retrying" doc:"Deliveries that have failed, and wait for their next attempt."`
	Capped      bool       `json:"capped" doc:"Counting stopped early: there are at least this many."`
	OldestDueAt *time.Time `json:"oldest_due_at" doc:"When the delivery that has been due for longest became due. Null if none is due."`
}
