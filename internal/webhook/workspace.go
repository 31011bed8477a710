package webhook

import "net/netip"

// Workspace is one customer of the host, with all that publishing and sending
// need. The store shares one value among its readers, so nobody changes it: an
// edit makes a new one, and a different pointer means that something changed.
type Workspace struct {
	Key           int64
	ID            string
	Name          string
	Profile       string
	EndpointLimit int // 0 follows the profile
	Networks      []netip.Prefix
	Endpoints     []*Endpoint // oldest first

	CallbackSigning Signing
}

// Endpoint returns the endpoint with this public id, or nil.
func (w *Workspace) Endpoint(id string) *Endpoint {
	for _, e := range w.Endpoints {
		if e.ID == id {
			return e
		}
	}
	return nil
}

// EndpointOf returns the endpoint that a lane leads to. It is nil for a
// callback lane and for a deleted endpoint.
func (w *Workspace) EndpointOf(lane int64) *Endpoint {
	for _, e := range w.Endpoints {
		if e.Key == lane {
			return e
		}
	}
	return nil
}
