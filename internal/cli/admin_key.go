package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/store"
)

type adminKeyCommand struct {
	Reset resetAdminKeyCommand `cmd:"" help:"Replace the admin key and print the new one. Takes the server's settings; the server may be running."`
}

type resetAdminKeyCommand struct {
	config.Config `embed:""`
}

func (c *resetAdminKeyCommand) Run(ctx context.Context, terminal Terminal) error {
	if c.AdminKey != "" {
		return errors.New("the admin key is set by --admin-key, its variable or the file; change it there, or unset it to use a generated one")
	}
	return visit(ctx, &c.Config, terminal, func(st *store.Store) error {
		key, err := service.MakeAdminKey(ctx, st, true)
		if err == nil {
			fmt.Fprintln(terminal.Out, key)
		}
		return err
	})
}

// visit runs fn on the database of a server that may be running.
func visit(ctx context.Context, cfg *config.Config, terminal Terminal, fn func(*store.Store) error) error {
	st, err := server.OpenStore(ctx, cfg, store.Options{Visitor: true, Clock: &clock.Clock{}, Log: newLogger(cfg, terminal.Err)})
	if err != nil {
		return err
	}
	err = fn(st)
	return errors.Join(err, st.Close())
}
