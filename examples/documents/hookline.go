package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

// A real host has a workspace for each customer. These show one profile each.
const (
	syncWorkspace     = "sync"
	uploadsWorkspace  = "uploads"
	indexingWorkspace = "indexing"
	wikiWorkspace     = "wiki"
)

var profiles = map[string]string{
	syncWorkspace:     "standard",
	uploadsWorkspace:  "timestamped",
	indexingWorkspace: "flat",
	wikiWorkspace:     "simple",
}

//go:embed catalog.json
var catalogJSON []byte

// setUp makes the workspaces and the event catalog. It is safe to repeat.
func setUp(ctx context.Context, hookline *client.Client) error {
	for workspace, profile := range profiles {
		if _, err := hookline.PutWorkspace(ctx, workspace, resource.WorkspaceInput{Profile: &profile}); err != nil {
			return fmt.Errorf("make the workspace %s: %w", workspace, err)
		}
	}
	var catalog map[string]resource.EventTypeInput
	if err := json.Unmarshal(catalogJSON, &catalog); err != nil {
		return err
	}
	for name, eventType := range catalog {
		if _, err := hookline.PutEventType(ctx, name, eventType); err != nil {
			return fmt.Errorf("list the event type %s: %w", name, err)
		}
	}
	return nil
}

// An event is something to tell a customer.
type event struct {
	name, subject, callbackURL string
	data                       any
}

// publish sends events all or none. The client repeats a failed call under
// idempotency keys of its own, so that nothing is published twice.
func (a *app) publish(ctx context.Context, workspace string, events ...event) error {
	if len(events) == 0 {
		return nil
	}
	batch := make([]resource.BatchEvent, len(events))
	for i, e := range events {
		data, err := json.Marshal(e.data)
		if err != nil {
			return err
		}
		batch[i].Workspace = workspace
		batch[i].EventInput = resource.EventInput{Type: e.name, Data: data, Subject: e.subject, CallbackURL: e.callbackURL}
	}
	// What happened has happened, even if our own caller hangs up.
	_, err := a.hookline.PublishBatch(context.WithoutCancel(ctx), batch)
	return err
}
