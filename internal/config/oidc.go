package config

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hookline/hookline/resource"
)

// OIDC is the settings of single sign-on for staff.
type OIDC struct {
	Issuer       string      `placeholder:"URL" help:"The OpenID Connect provider through which staff sign in."`
	ClientID     string      `placeholder:"ID" help:"This server's client id at the provider."`
	ClientSecret string      `placeholder:"SECRET" secret:"" help:"Its client secret."`
	GroupRoles   []GroupRole `placeholder:"GROUP=ROLE" help:"Lets in a group's people, unlisted, as admin, operator or viewer. A role may end in -no-payloads."`
	GroupsClaim  string      `default:"groups" help:"The claim that lists a person's groups."`
}

// staffRoles are in order of power, the most first.
var staffRoles = []string{resource.StaffAdmin, resource.StaffOperator, resource.StaffViewer}

// GroupRole gives a group at the provider one of the staff's roles.
type GroupRole struct {
	Group, Role string
	NoPayloads  bool
}

// UnmarshalText implements [encoding.TextUnmarshaler]. A group's own name may hold an equals sign.
func (g *GroupRole) UnmarshalText(text []byte) error {
	at := strings.LastIndex(string(text), "=")
	g.Group = strings.TrimSpace(string(text[:max(at, 0)]))
	g.Role, g.NoPayloads = strings.CutSuffix(strings.TrimSpace(string(text[at+1:])), "-no-payloads")
	if g.Group == "" || !slices.Contains(staffRoles, g.Role) || g.NoPayloads && g.Role == resource.StaffAdmin {
		return errors.New("must be GROUP=admin, GROUP=operator, GROUP=viewer, GROUP=operator-no-payloads or GROUP=viewer-no-payloads")
	}
	return nil
}

// RoleOf returns the highest role that any of a person's groups has, or "".
func (o *OIDC) RoleOf(groups []string) string {
	for _, role := range staffRoles {
		if slices.ContainsFunc(o.GroupRoles, func(g GroupRole) bool { return g.Role == role && slices.Contains(groups, g.Group) }) {
			return role
		}
	}
	return ""
}

// ShowsPayloads reports whether any of a person's groups has a role with payloads.
func (o *OIDC) ShowsPayloads(groups []string) bool {
	return slices.ContainsFunc(o.GroupRoles, func(g GroupRole) bool { return !g.NoPayloads && slices.Contains(groups, g.Group) })
}

// anyEntraTenant matches the addresses at which the people of every organization can sign in.
var anyEntraTenant = regexp.MustCompile(`^https://login\.microsoftonline\.\w+/(common|organizations|consumers)\b`)

func (o *OIDC) check() error {
	switch given := o.ClientID != "" || o.ClientSecret != "" || len(o.GroupRoles) > 0; {
	case o.Issuer == "" && given:
		return errors.New("--oidc-issuer: is required with the other --oidc settings")
	case o.Issuer == "":
		return nil
	case !isIssuer(o.Issuer):
		return errors.New("--oidc-issuer: must be an https:// URL such as https://accounts.google.com, without /.well-known or a query")
	case anyEntraTenant.MatchString(o.Issuer):
		return errors.New("--oidc-issuer: must name your own tenant, as in https://login.microsoftonline.com/TENANT_ID/v2.0")
	case o.ClientID == "" || o.ClientID != strings.TrimSpace(o.ClientID):
		return errors.New("--oidc-client-id: is required with --oidc-issuer, with no white space around it")
	case o.ClientSecret == "" || o.ClientSecret != strings.TrimSpace(o.ClientSecret):
		return errors.New("--oidc-client-secret: is required with --oidc-issuer, with no white space around it")
	case len(o.GroupRoles) > 0 && o.GroupsClaim == "":
		return errors.New("--oidc-groups-claim: is required with --oidc-group-roles")
	case len(o.GroupRoles) > 0 && o.GroupsClaim == "groups" && o.Issuer == "https://accounts.google.com":
		return errors.New("--oidc-group-roles: Google sends no groups; list each of the staff instead")
	}
	return nil
}

// isIssuer allows plain HTTP only on this machine, since whoever can alter the provider's responses can sign in as anyone.
func isIssuer(text string) bool {
	u, err := url.Parse(text)
	if err != nil || !IsWebURL(text) || u.User != nil || strings.ContainsAny(text, "?# ") || strings.Contains(u.Path, "/.well-known") {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return strings.HasPrefix(text, "https:") || u.Hostname() == "localhost" || address.IsLoopback()
}
