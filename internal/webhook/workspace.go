package webhook

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// Workspace is one customer of the host, with all that publishing and sending
// need. The store shares one value among its readers, so nobody changes it: an
// edit makes a new one, and a different pointer means that something changed.
type Workspace struct {
	ID            WorkspaceID
	PublicID      string
	UID           string // a second name, which can change; may be empty
	ExternalID    string // what its customer's IAM roles require; random, and never changed
	Metadata      map[string]string
	Revision      int64 // the highest that any of its endpoints has had
	Name          string
	Profile       string
	EndpointLimit int       // 0 follows the profile
	PublishLimit  int       // events a second; 0 is no limit
	RateLimit     int       // attempts a second to each endpoint that has no limit of its own
	EditedAt      time.Time // zero if it never was
	Networks      []netip.Prefix
	SelfService   bool        // its owners may invite, re-role and remove members
	Endpoints     []*Endpoint // oldest first

	CallbackSigning Signing

	named map[string]*Endpoint // by id and by uid; nil without [Workspace.IndexNames]
}

// Endpoint returns the endpoint with this public id, or nil.
func (w *Workspace) Endpoint(id string) *Endpoint {
	if w.named != nil {
		if e := w.named[id]; e != nil && e.PublicID == id {
			return e
		}
		return nil
	}
	for _, e := range w.Endpoints {
		if e.PublicID == id {
			return e
		}
	}
	return nil
}

// EndpointNamed returns the endpoint that has this id or uid, or nil.
func (w *Workspace) EndpointNamed(name string) *Endpoint {
	if w.named != nil {
		return w.named[name]
	}
	for _, e := range w.Endpoints {
		if e.PublicID == name || e.UID == name && name != "" {
			return e
		}
	}
	return nil
}

// IndexNames makes it quick to find endpoints by name, in a workspace that is not shared and is to take many.
func (w *Workspace) IndexNames() {
	w.named = make(map[string]*Endpoint, len(w.Endpoints))
	for _, e := range w.Endpoints {
		w.index(e)
	}
}

func (w *Workspace) index(e *Endpoint) {
	if w.named == nil {
		return
	}
	w.named[e.PublicID] = e
	if e.UID != "" {
		w.named[e.UID] = e
	}
}

func (w *Workspace) unindex(e *Endpoint) {
	delete(w.named, e.PublicID)
	delete(w.named, e.UID)
}

// UpdatedAt returns when the workspace's own settings last changed.
func (w *Workspace) UpdatedAt() time.Time {
	if created := TimeOf(w.ID); created.After(w.EditedAt) {
		return created
	}
	return w.EditedAt
}

// EndpointOf returns the endpoint that a lane leads to. It is nil for a
// callback lane and for a deleted endpoint.
func (w *Workspace) EndpointOf(lane LaneID) *Endpoint {
	if i, found := w.find(lane); found {
		return w.Endpoints[i]
	}
	return nil
}

// Put adds an endpoint to a workspace that is not shared, or replaces it.
func (w *Workspace) Put(e *Endpoint) {
	if i, found := w.find(e.ID); found {
		w.unindex(w.Endpoints[i])
		w.Endpoints[i] = e
	} else {
		w.Endpoints = slices.Insert(w.Endpoints, i, e)
	}
	w.index(e)
}

// Remove takes an endpoint out of a workspace that is not shared.
func (w *Workspace) Remove(lane LaneID) {
	if i, found := w.find(lane); found {
		w.unindex(w.Endpoints[i])
		w.Endpoints = slices.Delete(w.Endpoints, i, i+1)
	}
}

func (w *Workspace) find(lane LaneID) (index int, found bool) {
	return slices.BinarySearchFunc(w.Endpoints, lane, func(e *Endpoint, lane LaneID) int { return cmp.Compare(e.ID, lane) })
}

// WorkspaceScan selects workspaces in the order of their creation, or the reverse.
type WorkspaceScan struct {
	From   WorkspaceID // It is left out itself. Zero starts at the beginning.
	Rising bool
	Limit  int
	// WithEndpoints leaves out those that have no endpoint, and NotAllDisabled those that have only disabled ones.
	WithEndpoints, NotAllDisabled bool
}
