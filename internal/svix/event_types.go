package svix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func (a *API) eventTypeRoutes() {
	const types = "/api/v1/event-type"
	handle(a, get(types, auth.Catalog, "limit", "iterator", "order", "include_archived", "with_content"), a.listEventTypes)
	handle(a, create(types, auth.Provision), a.createEventType)
	handle(a, get(types+"/{name}", auth.Catalog), a.getEventType)
	handle(a, put(types+"/{name}", auth.Provision), a.putEventType)
	handle(a, patch(types+"/{name}", auth.Provision), a.patchEventType)
	handle(a, remove(types+"/{name}", auth.Provision, "expunge"), a.deleteEventType)

	importing := post(types+"/import/openapi", auth.Provision)
	importing.maxBody = max(maxBody, min(maxOpenAPIBody, int64(a.service.Config().MaxBatchSize)))
	handle(a, importing, a.importOpenAPI)
}

// eventTypeIn is the body of a POST, a PUT and a PATCH. Where the path has a name, that one counts.
type eventTypeIn struct {
	Name         string                               `json:"name"`
	Description  optional[string]                     `json:"description"`
	Archived     optional[bool]                       `json:"archived"`
	Deprecated   optional[bool]                       `json:"deprecated"`
	Schemas      optional[map[string]json.RawMessage] `json:"schemas"`
	GroupName    optional[string]                     `json:"groupName"`
	FeatureFlags optional[[]string]                   `json:"featureFlags"`
	FeatureFlag  optional[string]                     `json:"featureFlag"`
}

type eventTypeOut struct {
	Name         string                     `json:"name"`
	Description  string                     `json:"description"`
	Archived     bool                       `json:"archived"`
	Deprecated   bool                       `json:"deprecated"`
	Schemas      map[string]json.RawMessage `json:"schemas"`
	GroupName    string                     `json:"groupName,omitempty"`
	FeatureFlags []string                   `json:"featureFlags,omitempty"`
	FeatureFlag  *string                    `json:"featureFlag"`
	CreatedAt    time.Time                  `json:"createdAt"`
	UpdatedAt    time.Time                  `json:"updatedAt"`
}

func describeEventType(t resource.EventType) eventTypeOut {
	out := eventTypeOut{
		Name:         t.Name,
		Description:  t.Description,
		Archived:     t.Archived,
		Deprecated:   t.Status == resource.TypeDeprecated,
		Schemas:      schemasOf(t.Definition()),
		GroupName:    t.Group,
		FeatureFlags: t.FeatureFlags,
		CreatedAt:    t.CreatedAt,
		UpdatedAt:    t.UpdatedAt,
	}
	if len(t.FeatureFlags) > 0 {
		out.FeatureFlag = &t.FeatureFlags[0]
	}
	return out
}

func (a *API) listEventTypes(c call, _ none) (out list[eventTypeOut], _ error) {
	p := c.query.pager(true)
	withArchived := c.query.flag("include_archived", false)
	withContent := c.query.flag("with_content", false)
	types, err := a.service.WholeCatalog(c.ctx, c.Scope)
	if err := cmp.Or(c.query.err, err); err != nil {
		return out, err
	}
	types = slices.DeleteFunc(types, func(t resource.EventType) bool { return t.Archived && !withArchived })
	rows := window(p, types, func(t resource.EventType) int { return strings.Compare(t.Name, p.from) })
	return listOf(p, rows, func(t resource.EventType) string { return t.Name }, func(t resource.EventType) eventTypeOut {
		if !withContent {
			t.Schema = nil
			t.OtherSchemas = nil
		}
		return describeEventType(t)
	}), nil
}

func (a *API) getEventType(c call, _ none) (eventTypeOut, error) {
	t, err := a.service.EventType(c.ctx, c.Scope, c.request.PathValue("name"))
	return describeEventType(t), err
}

// createEventType also brings back an archived type.
func (a *API) createEventType(c call, in eventTypeIn) (eventTypeOut, error) {
	return a.editEventType(c, in.Name, func(t *resource.EventTypeDefinition, exists bool) error {
		if exists && !t.Archived {
			return webhook.Conflict(eventTypeExists, "there is already an event type of this name")
		}
		return in.replace(t, exists)
	})
}

// eventTypeExists is the code of the one conflict for which Svix has a code of its own.
const eventTypeExists = "EVENT_TYPE_EXISTS"

func (a *API) putEventType(c call, in eventTypeIn) (eventTypeOut, error) {
	return a.editEventType(c, c.request.PathValue("name"), in.replace)
}

func (a *API) patchEventType(c call, in eventTypeIn) (eventTypeOut, error) {
	return a.editEventType(c, c.request.PathValue("name"), func(t *resource.EventTypeDefinition, exists bool) error {
		if !exists {
			return webhook.NotFound("event type")
		}
		return cmp.Or(refuseNull("description", in.Description), refuseNull("archived", in.Archived),
			refuseNull("deprecated", in.Deprecated), in.patch(t))
	})
}

func refuseNull[T any](field string, value optional[T]) error {
	if value.Null {
		return webhook.Invalid(field, "cannot be null")
	}
	return nil
}

// deleteEventType only archives a type, unless it is asked to expunge it.
func (a *API) deleteEventType(c call, _ none) (none, error) {
	expunge := c.query.flag("expunge", false)
	switch {
	case c.query.err != nil:
		return none{}, c.query.err
	case expunge:
		return none{}, a.service.DeleteEventType(c.ctx, c.Scope, c.request.PathValue("name"))
	}
	_, err := a.patchEventType(c, eventTypeIn{Archived: optional[bool]{Given: true, Value: true}})
	return none{}, err
}

func (a *API) editEventType(c call, name string, change func(*resource.EventTypeDefinition, bool) error) (eventTypeOut, error) {
	t, created, err := a.service.EditEventType(c.ctx, c.Scope, name, change)
	if created {
		*c.status = http.StatusCreated
	}
	return describeEventType(t), renamed(renamed(err, "schema", "schemas."+mainVersion), "other_schemas", "schemas")
}

// replace gives the fields that were left out their defaults. It keeps what Svix's documents cannot say.
func (in eventTypeIn) replace(t *resource.EventTypeDefinition, exists bool) error {
	if !exists {
		if err := checkLabel("name", t.Name); err != nil {
			return err
		}
	}
	if !in.Description.hasValue() {
		return webhook.Invalid("description", "is required")
	}
	in.Archived.orNull()
	in.Deprecated.orNull()
	in.Schemas.orNull()
	in.GroupName.orNull()
	in.FeatureFlags.orNull()
	return in.patch(t)
}

func (in eventTypeIn) patch(t *resource.EventTypeDefinition) error {
	webhook.Set(&t.Description, in.Description.pointer())
	webhook.Set(&t.Archived, in.Archived.pointer())
	if in.Deprecated.Given {
		setDeprecated(t, in.Deprecated.Value)
	}
	if in.Schemas.Given {
		SetSchemas(t, in.Schemas.Value)
	}
	if in.GroupName.hasValue() && in.GroupName.Value != t.Group {
		if err := checkLabel("groupName", in.GroupName.Value); err != nil {
			return err
		}
	}
	webhook.Set(&t.Group, in.GroupName.pointer())
	return in.patchFeatureFlags(t)
}

// setDeprecated leaves a planned type planned, unless it is to be deprecated.
func setDeprecated(t *resource.EventTypeDefinition, deprecated bool) {
	if deprecated {
		t.Status = resource.TypeDeprecated
	} else if t.Status == resource.TypeDeprecated {
		t.Status = resource.TypeLive
	}
}

// patchFeatureFlags takes the list that newer SDKs send, or the one flag of older ones.
func (in eventTypeIn) patchFeatureFlags(t *resource.EventTypeDefinition) error {
	flags := in.FeatureFlags.Value
	switch {
	case !in.FeatureFlags.Given && !in.FeatureFlag.Given:
		return nil
	case !in.FeatureFlag.hasValue():
	case len(flags) == 0:
		flags = []string{in.FeatureFlag.Value}
	case !slices.Contains(flags, in.FeatureFlag.Value):
		return webhook.Invalid("featureFlag", "is not among featureFlags; give only those")
	}
	for i, flag := range flags {
		if err := checkLabel(fmt.Sprintf("featureFlags[%d]", i), flag); err != nil {
			return err
		}
	}
	t.FeatureFlags = flags
	return nil
}

var labelPattern = pattern.Lazy(`^[A-Za-z0-9._-]{1,255}$`)

// checkLabel checks the name of an event type, a group or a feature flag.
func checkLabel(field, label string) error {
	if !labelPattern().MatchString(label) {
		return webhook.Invalid(field, "must be 1 to 255 of the characters A-Z a-z 0-9 . _ -")
	}
	return nil
}
