// Package cli is the hookline command, with a file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/config"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Terminal is where a command reads and writes.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

type commands struct {
	Serve       serveCommand       `cmd:"" help:"Run the server."`
	Demo        demoCommand        `cmd:"" help:"Run a throwaway server with sample receivers and traffic."`
	Backup      backupCommand      `cmd:"" help:"Copy a SQLite installation, which may be running."`
	MigrateData migrateDataCommand `cmd:"" help:"Copy a SQLite installation into PostgreSQL."`
	Reencrypt   reencryptCommand   `cmd:"" help:"Move every secret to the first encryption key, while the server runs."`
	AdminKey    adminKeyCommand    `cmd:"" help:"Manage the generated admin key."`
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, terminal Terminal) int {
	parser := kong.Must(&commands{},
		kong.Name("hookline"), kong.Description("Hookline delivers your events to your customers' webhook endpoints."),
		kong.DefaultEnvars(config.EnvPrefix), kong.Writers(terminal.Out, terminal.Err),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(terminal))
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(terminal.Err, "hookline:", err)
	if _, usage := errors.AsType[*kong.ParseError](err); usage {
		return exitUsage
	}
	return exitFailed
}
