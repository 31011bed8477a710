// Package cli is the hookline command, with a file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/config"
)

// version is set by the linker in a release.
var version string

// Terminal is where a command reads and writes.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo        demoCommand        `cmd:"" group:"server" help:"Run a throwaway server with sample receivers and traffic."`
	Serve       serveCommand       `cmd:"" group:"server" help:"Run the server."`
	Config      configCommand      `cmd:"" group:"server" help:"Check the server's settings."`
	Health      healthCommand      `cmd:"" group:"server" help:"Ask the server on this machine whether it is ready."`
	Backup      backupCommand      `cmd:"" group:"server" help:"Copy a SQLite installation, which may be running."`
	Deletions   deletionsCommand   `cmd:"" group:"server" help:"List what was revoked or deleted since a backup, to repeat it after a restore."`
	Compact     compactCommand     `cmd:"" group:"server" help:"Shrink the file of a stopped SQLite installation."`
	MigrateData migrateDataCommand `cmd:"" group:"server" help:"Copy a SQLite installation into PostgreSQL."`
	AdminKey    adminKeyCommand    `cmd:"" group:"server" help:"Manage the generated admin key."`

	Send          sendCommand          `cmd:"" group:"remote" help:"Publish an event, or JSON Lines of them."`
	Workspaces    workspacesCommand    `cmd:"" group:"remote" help:"List and manage workspaces."`
	Endpoints     endpointsCommand     `cmd:"" group:"remote" help:"List and manage a workspace's endpoints."`
	Sources       sourcesCommand       `cmd:"" group:"remote" help:"List and manage a workspace's inbound sources."`
	Members       membersCommand       `cmd:"" group:"remote" help:"List and manage a workspace's people, and make portal links."`
	Notifications notificationsCommand `cmd:"" group:"remote" help:"List a workspace's notifications, or mark them read."`
	EventTypes    eventTypesCommand    `cmd:"" group:"remote" help:"List and manage the event catalog, or keep it in a file."`
	Keys          keysCommand          `cmd:"" group:"remote" help:"List, create and revoke API keys."`
	Staff         staffCommand         `cmd:"" group:"remote" help:"List and manage the people who run the server."`
	Audit         auditCommand         `cmd:"" group:"remote" help:"Search or export the audit log."`
	Broadcasts    broadcastsCommand    `cmd:"" group:"remote" help:"Publish an event in every workspace, and follow or cancel it."`
	Events        eventsCommand        `cmd:"" group:"remote" help:"Search, show or erase a workspace's events."`
	Deliveries    deliveriesCommand    `cmd:"" group:"remote" help:"Search, follow or export the delivery log."`
	Status        statusCommand        `cmd:"" group:"remote" help:"Show the server's state, failing endpoints, statistics or metrics."`
	Pause         pauseCommand         `cmd:"" group:"remote" help:"Hold every delivery on the server."`
	Resume        resumeCommand        `cmd:"" group:"remote" help:"End the server's pause."`
	Outbox        outboxCommand        `cmd:"" group:"remote" help:"List, retry or discard refused events from SQL or an intake."`
	Retry         retryManyCommand     `cmd:"" group:"remote" help:"Try retrying deliveries now, ahead of their schedule."`
	Replay        replayCommand        `cmd:"" group:"remote" help:"Send failed and dropped deliveries again."`
	Cancel        cancelManyCommand    `cmd:"" group:"remote" help:"End an endpoint's waiting deliveries without sending them."`
	Import        importCommand        `cmd:"" group:"remote" help:"Bring in workspaces and endpoints from another sender."`
	Guide         guideCommand         `cmd:"" group:"remote" help:"Print the guide for your receivers, as Markdown."`
	Reencrypt     reencryptCommand     `cmd:"" group:"remote" help:"Move every secret to the first encryption key."`

	Listen     listenCommand     `cmd:"" group:"local" help:"Verify and print deliveries, or --forward a server's to this machine."`
	Verify     verifyCommand     `cmd:"" group:"local" help:"Check a request's signature, and say why it does not match."`
	Profile    profileCommand    `cmd:"" group:"local" help:"Preview what a profile sends."`
	Completion completionCommand `cmd:"" group:"local" help:"Print a completion script for bash, zsh or fish."`
}

const description = `Hookline delivers your events to your customers' webhook endpoints.

New here? Run "hookline demo" to see it at work.`

func newParser(terminal Terminal, options ...kong.Option) *kong.Kong {
	return kong.Must(&commands{}, append(options,
		kong.Name("hookline"), kong.Description(description), kong.Vars{"version": "hookline " + buildVersion()},
		kong.Groups{"server": "Run a server:", "remote": "Call a running server:", "local": "Work without one:"},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.DefaultEnvars(config.EnvPrefix), kong.PostBuild(limitVariables),
		kong.Resolvers(kong.ResolverFunc(config.ResolveSecretFile)),
		kong.Writers(terminal.Out, terminal.Err), kong.Bind(terminal))...)
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, terminal Terminal) int {
	if len(args) == 0 || args[0] == "help" {
		args = append(slices.Clone(args[min(1, len(args)):]), "--help")
	}
	if args[0] == "version" {
		args = []string{"--version"}
	}
	done := false // Kong sets this once it has printed the help or the version.
	parser := newParser(terminal, kong.BindFor(ctx), kong.Exit(func(int) { done = true }))
	command, err := parser.Parse(args)
	if err == nil && !done {
		err = execute(command, terminal)
	}
	if err == nil || done {
		return 0
	}
	code, advice := classify(err)
	if code == exitDenied && hidesAdminKey(args) {
		advice = "The key came from HOOKLINE_KEY, which outranks HOOKLINE_ADMIN_KEY. " +
			"To use the admin key, run: unset HOOKLINE_KEY HOOKLINE_KEY_FILE"
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		code = exitInterrupted
		advice = ""
	}
	fmt.Fprintln(terminal.Err, "hookline:", printableLines(err.Error()))
	if advice != "" {
		fmt.Fprintln(terminal.Err, advice)
	}
	return code
}

func execute(command *kong.Context, terminal Terminal) error {
	if err := checkVariables(command, terminal); err != nil {
		return err
	}
	if chosen, ok := reflect.TypeAssert[interface{ printTo(io.Writer) }](command.Selected().Target.Addr()); ok {
		chosen.printTo(terminal.Out)
	}
	return command.Run()
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
