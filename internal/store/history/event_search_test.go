package history_test

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func TestASearchReadsLittleIfAnythingThatItSeeksIsRare(t *testing.T) {
	t.Parallel()
	const limit, mostRead = 3, 1200
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		s.Workspace("acme", "")
		testkit.Must(s.Client.PutEndpoint(ctx, "acme", "feed", resource.EndpointInput{EventTypes: []string{"wanted"}}))(t)
		publish := func(count int, eventType, subject, tag, channel string) (newest []int64) {
			event := resource.EventInput{Type: eventType, Subject: subject, Tags: []string{tag}, Channels: []string{channel}, Data: []byte(`{}`)}
			batch := slices.Repeat([]resource.BatchEvent{{Workspace: "acme", EventInput: event}}, count)
			for _, receipt := range slices.Backward(testkit.Must(s.Client.PublishBatch(ctx, batch))(t)[count-limit:]) {
				newest = append(newest, int64(webhook.ParseID[webhook.EventID](receipt.ID)))
			}
			return newest
		}
		wanted := publish(5, "wanted", "", "common", "eu")
		unwanted := publish(5, "unwanted", "ada", "common", "eu")
		inAsia := publish(5, "usual", "", "common", "asia")
		publish(600, "other", "", "occasional", "eu")
		publish(1000, "usual", "", "common", "eu")
		usual := publish(1000, "usual", "", "common", "eu")
		publish(5, "wanted", "ada", "rare", "us")

		reader := testkit.Must(sqldb.Open(ctx, sqldb.Options{Dir: db.Dir, URL: db.URL, Schema: db.Schema, Visitor: true,
			Clock: s.Clock, Log: slog.New(slog.DiscardHandler)}))(t)
		defer reader.Close()
		s.Deliveries("acme") // The server brings the log's indexes up to date.
		log := testkit.Must(reader.ReadLog(ctx))(t)
		workspace := webhook.WorkspaceID(db.Int(`SELECT id FROM hookline.workspaces WHERE public_id = 'acme'`))
		for query, want := range map[resource.EventQuery][]int64{
			{Channel: "eu", Type: "wanted"}:    wanted,
			{Channel: "eu", Type: "un*"}:       unwanted,
			{Tag: "common", Subject: "ada"}:    unwanted,
			{Tag: "common", Channel: "asia"}:   inAsia,
			{Tag: "common", Type: "usual"}:     usual,
			{Tag: "occasional", Type: "usual"}: nil,
		} {
			query.Limit = limit
			found, read, err := history.SearchAndCount(log, workspace, query)
			if err != nil || !slices.Equal(found, want) || read > mostRead {
				t.Errorf("%+v found %v, want %v, after reading %d events (%v)", query, found, want, read, err)
			}
		}
	})
}
