package dashboard

import (
	"time"

	"github.com/hookline/hookline/resource"
)

var keyScopes = []string{resource.ScopeRead, resource.ScopeWrite, resource.ScopePublish, resource.ScopeMetrics}

// keyFor returns a key that reaches as far as the page does: its workspace, or all.
func (v *visit) keyFor(scope string) resource.KeyInput {
	if v.Workspace == nil {
		return resource.KeyInput{Scope: scope, AllWorkspaces: scope != resource.ScopeMetrics}
	}
	return resource.KeyInput{Scope: scope, Workspace: v.Workspace.ID, Member: v.Caller.Member}
}

func listKeys(v *visit) error {
	page, err := v.service.Keys(v.ctx, v.Scope, resource.KeyQuery{Paging: v.paging(), Workspace: v.request.PathValue("workspace")})
	if err != nil {
		return err
	}
	var scopes []option
	for _, scope := range keyScopes {
		if v.Caller.MayIssue(v.keyFor(scope)) == nil && (scope != resource.ScopeMetrics || v.Workspace == nil) {
			scopes = append(scopes, option{scope, capitalize(scope)})
		}
	}
	return v.show("keys", map[string]any{"Page": page, "Scopes": scopes})
}

func createKey(v *visit) error {
	in := v.keyFor(v.text("scope"))
	in.Name = v.text("name")
	if days := v.number("expires_at", 0); days != 0 {
		in.ExpiresAt = v.service.Now().Add(time.Duration(days) * day)
	}
	if err := v.check(in); err != nil {
		return err
	}
	key, err := v.service.CreateKey(v.ctx, v.Scope, in)
	if err != nil {
		return err
	}
	clear(v.form)
	v.Secret = &secret{"Copy the key now", "Send it as a bearer token in the Authorization header.", key.Key}
	return v.showAt(v.route.from)
}

func revokeKey(v *visit) error {
	if err := v.service.RevokeKey(v.ctx, v.Scope, v.id()); err != nil {
		return err
	}
	return v.done(v.route.from, "revoked")
}
