package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/webhook"
)

type configCommand struct {
	Check checkConfigCommand `cmd:"" help:"Check the flags, variables and file that serve would be given, without touching its database."`
}

type checkConfigCommand struct {
	config.Config
}

func (c *checkConfigCommand) Run(ctx context.Context, terminal Terminal) error {
	if err := server.Check(&c.Config); err != nil {
		return usage("%w", err)
	}
	if err := rehearse(ctx, c.Config); err != nil {
		return err
	}
	profiles, err := c.Profiles()
	if err != nil {
		return err
	}
	storage := "SQLite in " + c.Data
	if c.DatabaseURL != "" {
		storage = "PostgreSQL, schema " + c.DatabaseSchema
	}
	intakes := webhook.Map(c.Intakes, func(intake config.Intake) string { return intake.Name })
	fmt.Fprintln(terminal.Out, "The settings are valid.")
	return output{out: terminal.Out}.show(nil, "File", c.File, "Listen", c.Listen, "Storage", storage+" (not opened)",
		"Brand", c.Brand,
		"Profiles", strings.Join(profiles.Names(), ", "), "Default profile", c.DefaultProfile,
		"Intakes", strings.Join(intakes, ", "))
}

// rehearse starts and stops an empty server, which makes every check that the
// real one would: of certificates, the proxy, mail and the logo among them.
func rehearse(ctx context.Context, settings config.Config) error {
	dir, err := os.MkdirTemp("", "hookline-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	settings.Data = dir
	settings.DatabaseURL = ""
	settings.OTLPEndpoint = ""
	settings.ACME = config.ACME{} // It would order a real certificate.
	settings.Intakes = nil        // It would take real messages, and throw them away with its database.
	settings.DatabaseSchema = config.DefaultSchema
	settings.Listen = "127.0.0.1:0"
	settings.AdminKey = rand.Text()
	s, err := server.Start(ctx, &settings, server.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return usage("%w", err)
	}
	return s.Stop()
}
