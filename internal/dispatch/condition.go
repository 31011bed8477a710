package dispatch

import (
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// condition says whether a lane may send.
type condition int

const (
	unknown  condition = iota // the database cannot be asked
	able                      // it may send
	leaving                   // it must be handed over
	paused                    // the whole server is paused
	heldBack                  // its endpoint is paused, or its route is blocked
	disabled                  // its endpoint is disabled or deleted
	gone                      // its workspace is deleted
)

// refresh brings the lane up to date with every edit that the API has acknowledged.
func (l *lane) refresh() condition {
	condition, err := l.findCondition()
	if webhook.IsNotFound(err) {
		condition = gone
	}
	if condition != able {
		l.forget()
	}
	return condition
}

func (l *lane) mustLeave() bool {
	return l.store.Node() != l.node || !l.store.Home(l.workspace) || l.wanted() && time.Since(l.born) > turn
}

func (l *lane) findCondition() (_ condition, err error) {
	if l.mustLeave() {
		return leaving, nil
	}
	if l.workspacePublicID == "" {
		if l.workspacePublicID, err = l.store.WorkspacePublicID(l.running, l.workspace); err != nil {
			return unknown, err
		}
	}
	serverPaused, err := l.store.Paused(l.running)
	if err != nil {
		return unknown, err
	}
	w, err := l.store.Workspace(l.running, l.workspacePublicID)
	if err != nil {
		return unknown, err
	}
	if w.ID != l.workspace { // A new workspace has taken the deleted one's id.
		return gone, nil
	}
	if w != l.route.workspace && l.route.sameRevision(w) {
		l.route.workspace = w // An edit of one endpoint must cost the thousands of other lanes next to nothing.
		l.pace.set(l.route.endpoint, l.route.defaultRate())
	} else if w != l.route.workspace {
		if l.route.workspace != nil { // The queued deliveries may have changed too.
			l.forget()
			l.dueBy(l.store.Now())
		}
		l.route = l.Route(w, w.EndpointOf(l.id))
		l.grouping = grouping{}
		if e := l.route.endpoint; e != nil && !e.Disabled() && l.route.blocked() {
			l.log.Error("an endpoint's deliveries wait, because "+l.route.fault.Error(),
				"workspace", w.PublicID, "endpoint", e.PublicID, "profile", e.Profile, "destination", e.Destination)
		}
		l.pace.set(l.route.endpoint, l.route.defaultRate())
	}
	switch e := l.route.endpoint; {
	case e == nil && !webhook.IsCallbackLane(l.id), e != nil && e.Disabled():
		return disabled, nil
	case l.route.blocked(), e != nil && e.Paused:
		return heldBack, nil
	case serverPaused:
		return paused, nil
	}
	return able, nil
}
