package dashboard

import (
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/access"
	"github.com/hookline/hookline/internal/service"
)

const sessionCookie = "hookline_session"

func (v *visit) signedIn() (access.Caller, error) {
	var token string
	// There are two for a while after --frame-ancestors changes, the newer last.
	for _, cookie := range v.request.CookiesNamed(sessionCookie) {
		token = cookie.Value
	}
	return v.service.Resume(v.ctx, token)
}

// setSession stores a sign-in in the browser, or with a negative maxAge removes it.
//
// Where the portal may be framed, the cookie is partitioned: browsers that block
// third-party cookies keep it, for the framing site alone. They accept that only
// over HTTPS, or from this machine.
func (v *visit) setSession(token string, maxAge int) {
	cookie := &http.Cookie{Name: sessionCookie, Value: token, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	cookie.Secure = strings.HasPrefix(v.Origin(), "https:")
	if len(v.framers) > 0 && (cookie.Secure || isLoopback(v.request.Host)) {
		cookie.Secure, cookie.Partitioned, cookie.SameSite = true, true, http.SameSiteNoneMode
	}
	http.SetCookie(v.writer, cookie)
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return name == "localhost" || address.IsLoopback()
}

// enter finishes any way of signing in.
func (v *visit) enter(grant service.Grant, err error) error {
	if err != nil {
		return err
	}
	if grant.NeedsCode {
		v.form.Set("challenge", grant.Token)
		return v.showAt(codePath)
	}
	v.setSession(grant.Token, int(grant.ExpiresAt.Sub(v.service.Now()).Seconds()))
	next := v.text("next")
	if localAddress.MatchString(next) && (grant.Workspace == "" || strings.HasPrefix(next, workspaceAddress(grant.Workspace)+"/")) {
		return v.redirect(next)
	}
	return v.redirect(home(grant.Workspace))
}

// localAddress matches nothing that a browser could take for another site.
var localAddress = regexp.MustCompile(`^/[a-z][\w.~%/?&=+:-]*$`)

// home returns the first page of a workspace's members or, with none, of the operator.
func home(workspace string) string {
	if workspace == "" {
		return overviewPath
	}
	return workspaceAddress(workspace) + "/endpoints"
}

// signInAddress returns where to sign in so as to come back to this page.
func (v *visit) signInAddress() string {
	query := url.Values{"next": {v.request.URL.RequestURI()}}
	if v.request.Method == http.MethodPost {
		query.Set("next", v.link(v.route.from))
	}
	if workspace := v.request.PathValue("workspace"); workspace != "" {
		query.Set("workspace", workspace)
		return signInPath + "?" + query.Encode()
	}
	return operatorSignInPath + "?" + query.Encode()
}

func goHome(v *visit) error {
	caller, err := v.signedIn()
	switch {
	case err != nil:
		return v.redirect(signInPath)
	case caller.Operator:
		return v.redirect(home(""))
	}
	return v.redirect(home(caller.Workspace.ID))
}

func showSignIn(page string) func(*visit) error {
	return func(v *visit) error {
		v.prefill(url.Values{"next": {v.Param("next")}, "workspace": {v.Param("workspace")}})
		return v.show(page, nil)
	}
}

func signIn(v *visit) error {
	return v.enter(v.service.SignIn(v.ctx, v.text("email"), v.form.Get("password"), v.text("workspace")))
}

func signInOperator(v *visit) error {
	return v.enter(v.service.SignInOperator(v.ctx, v.text("admin_key")))
}

func showCodeForm(v *visit) error {
	if v.text("challenge") == "" {
		return v.redirect(signInPath)
	}
	return v.show("sign_in_code", nil)
}

func submitCode(v *visit) error {
	return v.enter(v.service.SubmitCode(v.ctx, v.text("challenge"), v.text("code")))
}

// showPortalLink only offers the form that uses the link, so a preview leaves it unused.
func showPortalLink(v *visit) error {
	holder, err := v.service.PeekPortalLink(v.ctx, v.id())
	if err != nil {
		return err
	}
	v.prefill(url.Values{"next": {v.Param("next")}})
	return v.show("portal_link", holder)
}

func redeemPortalLink(v *visit) error { return v.enter(v.service.RedeemPortalLink(v.ctx, v.id())) }

func showInvitation(v *visit) error {
	holder, err := v.service.PeekInvitation(v.ctx, v.id())
	if err != nil {
		return err
	}
	return v.show("invitation", holder)
}

func acceptInvitation(v *visit) error {
	return v.enter(v.service.AcceptInvitation(v.ctx, v.id(), v.form.Get("password")))
}

func signOut(v *visit) error {
	caller, err := v.signedIn()
	if err == nil {
		err = v.service.EndSession(v.ctx, caller, caller.Session)
	}
	if err != nil && v.explain(err).Status != http.StatusUnauthorized {
		return err
	}
	v.setSession("", -1)
	if caller.Operator {
		return v.done(operatorSignInPath, "left")
	}
	return v.done(signInPath, "left")
}
