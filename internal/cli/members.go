package cli

import (
	"context"

	"github.com/hookline/hookline/resource"
)

type membersCommand struct {
	List               listMembersCommand              `cmd:"" default:"withargs" help:"List a workspace's members, newest first."`
	Show               showMemberCommand               `cmd:"" aliases:"get" help:"Show a member."`
	Put                putMemberCommand                `cmd:"" aliases:"add,update" help:"Add a member, or change what is given."`
	PortalLink         portalLinkCommand               `cmd:"" help:"Print a link that signs them in to the portal, once."`
	Invite             inviteMemberCommand             `cmd:"" help:"Print a link at which they set their password."`
	SignOut            signOutMemberCommand            `cmd:"" help:"End their sign-ins."`
	ResetAuthenticator resetMemberAuthenticatorCommand `cmd:"" help:"Remove an authenticator that they have lost."`
	Delete             deleteMemberCommand             `cmd:"" aliases:"remove" help:"Remove a member, with their keys and sign-ins."`
}

// ofMember is the arguments and flags of a command about one member.
type ofMember struct {
	inWorkspace

	Member string `arg:"" help:"The member's id."`
}

type listMembersCommand struct {
	inWorkspace
}

func (c *listMembersCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().Members(ctx, c.Workspace), []string{"ID", "ROLE", "SIGNS IN WITH", "EMAIL"},
		func(m resource.Member) []string { return []string{m.ID, m.Role, memberSignIn(m), m.Email} })
}

func memberSignIn(m resource.Member) string {
	return signInWays(resource.Staff{HasPassword: m.HasPassword, HasAuthenticator: m.HasAuthenticator})
}

// showMember prints the result of a call that returns a member.
func (o output) showMember(m resource.Member, err error) error {
	if err != nil {
		return err
	}
	return o.show(m, "ID", m.ID, "Email", m.Email, "Role", m.Role, "Signs in with", memberSignIn(m),
		"Added", when(m.CreatedAt))
}

type showMemberCommand struct {
	ofMember
}

func (c *showMemberCommand) Run(ctx context.Context) error {
	return c.showMember(c.server().Member(ctx, c.Workspace, c.Member))
}

type putMemberCommand struct {
	ofMember

	Email *string `help:"For alerts, and for signing in with a password."`
	Role  *string `enum:"owner,admin,member,viewer" help:"One of ${enum}. Someone new is a member by default."`
}

func (c *putMemberCommand) Run(ctx context.Context) error {
	in := resource.MemberInput{Email: c.Email, Role: c.Role}
	return c.showMember(c.server().PutMember(ctx, c.Workspace, c.Member, in))
}

type portalLinkCommand struct {
	ofMember
}

func (c *portalLinkCommand) Run(ctx context.Context) error {
	link, err := c.server().CreatePortalLink(ctx, c.Workspace, c.Member)
	if err != nil {
		return err
	}
	return c.show(link, "Link", link.URL, "Expires", when(link.ExpiresAt))
}

type inviteMemberCommand struct {
	inWorkspace

	Member string  `arg:"" optional:"" help:"The member's id, unless --email is given."`
	Email  string  `help:"Add someone with this address, under a generated id, and invite them."`
	Role   *string `enum:"owner,admin,member,viewer" help:"With --email, one of ${enum}."`
	Send   bool    `help:"Mail it to them too."`
}

func (c *inviteMemberCommand) Run(ctx context.Context) error {
	link, err := c.server().Invite(ctx, c.Workspace,
		resource.InvitationInput{Member: c.Member, Email: c.Email, Role: orZero(c.Role), Send: c.Send})
	if err != nil {
		return err
	}
	return c.show(link, "Member", link.Member, "Invitation", link.URL, "Expires", when(link.ExpiresAt))
}

type signOutMemberCommand struct {
	ofMember
}

func (c *signOutMemberCommand) Run(ctx context.Context) error {
	if err := c.server().SignOutMember(ctx, c.Workspace, c.Member); err != nil {
		return err
	}
	return c.say(map[string]string{"signed_out": c.Member}, "Ended the sign-ins of %s.", c.Member)
}

type resetMemberAuthenticatorCommand struct {
	ofMember
}

func (c *resetMemberAuthenticatorCommand) Run(ctx context.Context) error {
	if err := c.server().ResetAuthenticator(ctx, c.Workspace, c.Member); err != nil {
		return err
	}
	return c.say(map[string]string{"reset": c.Member}, "Removed the authenticator of %s.", c.Member)
}

type deleteMemberCommand struct {
	ofMember
}

func (c *deleteMemberCommand) Run(ctx context.Context) error {
	if err := c.server().DeleteMember(ctx, c.Workspace, c.Member); err != nil {
		return err
	}
	return c.say(removed{c.Member}, "Removed the member %s.", c.Member)
}
