package dashboard

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/webhook"
)

// EndpointName returns what the pages call one of the workspace's endpoints. It is "" for a deleted one.
func (r *request) EndpointName(id string) string {
	if r.endpointNames == nil {
		r.endpointNames = nameEndpoints(r.Workspace.Endpoints, r.Can(auth.Read))
	}
	return r.endpointNames[id]
}

// nameEndpoints calls each endpoint by its description, or else its host. Where two would share a name, their paths
// tell them apart, or else their ids. A path may hold a token, so it is only for those who may read the URL.
func nameEndpoints(endpoints []*webhook.Endpoint, withPaths bool) map[string]string {
	names := map[string]string{}
	paths := map[string]string{}
	for _, e := range endpoints {
		u, err := url.Parse(e.URL)
		if err != nil {
			u = &url.URL{}
		}
		names[e.PublicID] = cmp.Or(e.Description, e.Host(), e.PublicID)
		if withPaths && e.Description == "" {
			paths[e.PublicID] = u.EscapedPath()
		}
	}
	extendShared(names, func(id string) string { return paths[id] })
	extendShared(names, func(id string) string { return " (" + id + ")" })
	return names
}

func extendShared(names map[string]string, suffix func(id string) string) {
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	for id, name := range names {
		if uses[name] > 1 {
			names[id] = name + suffix(id)
		}
	}
}

func (r *request) endpointOptions() (options []option) {
	for _, e := range slices.Backward(r.Workspace.Endpoints) {
		options = append(options, option{e.PublicID, r.EndpointName(e.PublicID)})
	}
	return options
}
