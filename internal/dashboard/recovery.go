package dashboard

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/hookline/hookline/resource"
)

const (
	// countLimit is where a page stops counting deliveries, unless a replay needs more.
	countLimit  = 250
	replayLimit = 10_000
)

// progress is how far a replay has come.
type progress struct {
	Total, Sent int64
	More        bool
	Troubled    bool // some deliveries have failed again, or been dropped
}

// showRecovery leads from an outage back to health: enable, test, replay.
func showRecovery(v *visit) error {
	e, err := v.service.Endpoint(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	replayed, _ := strconv.ParseInt(v.Param("replayed"), 10, 64) // anything else is no replay
	replayed = min(replayed, replayLimit)
	limit := max(replayed, countLimit)
	counts, err := v.service.CountUndelivered(v.ctx, v.Scope, e.ID, limit+1)
	if err != nil {
		return err
	}
	v.prefill(url.Values{"since": {v.Param("since")}})
	data := map[string]any{"Endpoint": e}
	for status, n := range counts {
		if data[string(status)] = humanize.Comma(n); n > limit {
			data[string(status)] = humanize.Comma(limit) + "+"
		}
	}
	if replayed > 0 {
		waiting := counts[resource.Pending] + counts[resource.Sending]
		p := progress{Total: replayed, Sent: max(0, replayed-waiting), More: v.Param("more") == "true"}
		tookAll := !p.More && v.Param("since") == ""
		p.Troubled = !e.Enabled || counts[resource.Retrying] > 0 || tookAll && counts[resource.Failed]+counts[resource.Dropped] > 0
		data["Progress"] = p
	}
	return v.show("recovery", data)
}

func replayEndpoint(v *visit) error {
	in := resource.ReplayInput{Since: v.instant("since"), Limit: replayLimit}
	if err := v.check(in); err != nil {
		return err
	}
	replay, err := v.service.Replay(v.ctx, v.Scope, v.id(), in)
	if err != nil {
		return err
	}
	if replay.Replayed == 0 {
		return v.done(recoveryPath, "nothing")
	}
	query := url.Values{"replayed": {fmt.Sprint(replay.Replayed)}, "more": {fmt.Sprint(replay.HasMore)}, "since": {v.text("since")}}
	return v.redirect(v.link(recoveryPath) + "?" + query.Encode())
}

func replayEverywhere(v *visit) error {
	in := resource.ReplayAllInput{Since: v.instant("since"), Until: v.instant("until"), Cursor: v.text("cursor")}
	if in.Since.IsZero() {
		v.refuse(required("since"))
	}
	if err := v.check(in); err != nil {
		return err
	}
	return v.showResult(v.service.ReplayAll(v.ctx, v.Scope, in))
}
