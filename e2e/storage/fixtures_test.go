package storage

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/provider"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

// A fixture is a database as one version of the schema left it, and a record of
// what that version did with it. Every later version must do the same.
const (
	fixturesDir   = "../testdata/fixtures"
	fixtureHost   = "receiver.example"
	fixtureSchema = "fixture_schema" // stands for the schema's name in a dump
)

// fixtureRecord holds all that the test knows of a fixture, so that the generator is free to change.
type fixtureRecord struct {
	At            time.Time
	EncryptionKey string
	Migrations    map[string]string // the hash of each file

	Answers map[string]json.RawMessage // by path
	Sent    []fixtureRequest           // once the server is resumed
	Signers map[string]fixtureSigner   // by the receiver's path
	Repeats []fixtureRepeat

	APIKey, Session, Email, Password string // all of the workspace acme
	Source, SourceSecret             string // GitHub's
}

type fixtureRequest struct {
	URI, Body string
	Header    http.Header
}

// fixtureRepeat is a publish under an idempotency key. Data is text, since encoding would respace raw JSON.
type fixtureRepeat struct {
	Workspace, Key, Type, Subject, Data string
	Receipt                             resource.Receipt
}

type fixtureSigner struct {
	Scheme  signature.Scheme
	Secrets []string // each of which must sign
}

func TestFixturesOpenWhole(t *testing.T) {
	t.Parallel()
	for _, dir := range testkit.Must(filepath.Glob(filepath.Join(fixturesDir, "schema-*")))(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
				f := openFixture(t, db, loadFixture(t, db, dir))
				f.expectAnswers()
				f.expectCredentials()
				f.expectRepeats()
				f.expectSending()
				f.expectDenseSequences()
				db.ExpectIntact()
			})
		})
	}
}

func TestMigrationsMatchTheirFixtures(t *testing.T) {
	t.Parallel()
	now := hashMigrations(t)
	for _, engine := range []string{"sqlite", "postgres"} {
		if _, err := os.Stat(fixtureRecordFile(currentFixtureDir(t), engine)); err != nil {
			t.Errorf("this schema has no %s fixture; make it with: go test ./e2e/storage -run TestMakeFixtures -fixtures.make", engine)
		}
		for _, file := range testkit.Must(filepath.Glob(fixtureRecordFile(filepath.Join(fixturesDir, "*"), engine)))(t) {
			for name, hash := range readFixtureRecord(t, file).Migrations {
				if now[name] != hash {
					t.Errorf("%s has changed since %s was made. Add a migration instead; or, if that schema was never released, "+
						"delete its fixtures and make them again.", name, file)
				}
			}
		}
	}
}

func hashMigrations(t *testing.T) map[string]string {
	hashes := map[string]string{}
	for _, file := range testkit.Must(filepath.Glob("../../internal/sqldb/migrations/*.sql"))(t) {
		script := bytes.ReplaceAll(testkit.Must(os.ReadFile(file))(t), []byte("\r\n"), []byte("\n"))
		hashes[filepath.Base(file)] = fmt.Sprintf("%x", sha256.Sum256(script))
	}
	return hashes
}

func currentFixtureDir(t *testing.T) string {
	return filepath.Join(fixturesDir, fmt.Sprintf("schema-%04d", len(hashMigrations(t))))
}

func fixtureRecordFile(dir, engine string) string { return filepath.Join(dir, engine+".json.gz") }

func fixtureFiles(db *testkit.Storage, dir string) (database, record string) {
	if db.IsPostgres() {
		return filepath.Join(dir, "postgres.sql"), fixtureRecordFile(dir, "postgres")
	}
	return filepath.Join(dir, "sqlite.db.gz"), fixtureRecordFile(dir, "sqlite")
}

func readGzip(t *testing.T, file string) []byte {
	packed := bytes.NewReader(testkit.Must(os.ReadFile(file))(t))
	return testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(packed))(t)))(t)
}

func readFixtureRecord(t *testing.T, file string) (record fixtureRecord) {
	testkit.Check(t, json.Unmarshal(readGzip(t, file), &record))
	return record
}

// loadFixture fills an empty storage, which then passes for the original and not for a restored copy.
func loadFixture(t *testing.T, db *testkit.Storage, dir string) fixtureRecord {
	database, record := fixtureFiles(db, dir)
	if db.IsPostgres() {
		dump := strings.ReplaceAll(string(testkit.Must(os.ReadFile(database))(t)), fixtureSchema, db.Schema)
		testkit.Must(db.DB().ExecContext(t.Context(), dump))(t)
		db.Exec(`DELETE FROM hookline.settings WHERE name = 'site'`)
	} else {
		testkit.Check(t, os.Mkdir(db.Dir, 0o700))
		testkit.Check(t, os.WriteFile(filepath.Join(db.Dir, sqldb.SQLiteFile), readGzip(t, database), 0o600))
		db.Exec(`PRAGMA journal_mode = WAL`)
	}
	return readFixtureRecord(t, record)
}

// fixture is a server at a fixture's time, whose every request goes to one receiver.
type fixture struct {
	*testkit.Server
	t *testing.T
	fixtureRecord
	receiver *testkit.Receiver
}

func openFixture(t *testing.T, db *testkit.Storage, record fixtureRecord) *fixture {
	db.Key = record.EncryptionKey
	db.Clock.Advance(record.At.Sub(db.Clock.Now()))
	receiver := testkit.NewReceiver(t)
	s := db.Start(testkit.RealPasswordHashes, testkit.With(func(o *server.Options) {
		o.Resolver.(*testkit.Network).Resolve(fixtureHost, "127.0.0.1")
		o.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(receiver.URL, "http://"))
		}
	}))
	return &fixture{s, t, record, receiver}
}

func (f *fixture) log() []resource.Delivery {
	return testkit.All(f.t, f.Client.SearchDeliveries(f.t.Context(), resource.DeliverySearch{}))
}

func (f *fixture) expectAnswers() {
	decode := func(text []byte) (document any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		testkit.Check(f.t, decoder.Decode(&document))
		return document
	}
	for path, recorded := range f.Answers {
		expectToHold(f.t, path+" ", decode([]byte(f.Call(http.MethodGet, path, "").Body)), decode(recorded))
	}
}

// expectToHold compares JSON documents, but lets objects gain members.
func expectToHold(t *testing.T, where string, got, want any) {
	object, isObject := got.(map[string]any)
	if members, ok := want.(map[string]any); ok && isObject {
		for name, member := range members {
			if _, present := object[name]; !present {
				t.Errorf("%s.%s is missing", where, name)
				continue
			}
			expectToHold(t, where+"."+name, object[name], member)
		}
		return
	}
	array, isArray := got.([]any)
	if items, ok := want.([]any); ok && isArray && len(items) == len(array) {
		for i, item := range items {
			expectToHold(t, fmt.Sprintf("%s[%d]", where, i), array[i], item)
		}
		return
	}
	testkit.Equal(t, where, got, want)
}

func (f *fixture) expectCredentials() {
	testkit.All(f.t, f.ClientWith(f.APIKey).Endpoints(f.t.Context(), "acme"))
	testkit.Must(f.Running.Service.Resume(f.t.Context(), f.Session))(f.t)
	testkit.Must(f.Running.Service.SignIn(f.t.Context(), f.Email, f.Password, "acme"))(f.t)
}

// expectRepeats repeats what a publisher and a provider sent, none of which is stored again.
func (f *fixture) expectRepeats() {
	before := f.Storage.Count("events")
	for _, r := range f.Repeats {
		testkit.Equal(f.t, "a repeat's receipt", f.publishOnce(r), r.Receipt)
	}
	f.source().Accepts(f.push(f.SourceSecret))
	testkit.Equal(f.t, "events after the repeats", f.Storage.Count("events"), before)
}

func (f *fixture) publishOnce(r fixtureRepeat) resource.Receipt {
	event := resource.EventInput{Type: r.Type, Subject: r.Subject, Data: []byte(r.Data)}
	return testkit.Must(f.Client.PublishOnce(f.t.Context(), r.Workspace, r.Key, event))(f.t)
}

func (f *fixture) source() provider.Source {
	return provider.Existing(f.t, f.Server, resource.Source{ID: f.Source, Provider: "github"})
}

func (f *fixture) push(secret string) provider.Request {
	return provider.Request{Secret: secret, ID: "push-1", Type: "push", Body: `{"ref": "main"}`}
}

// resume lets the waiting deliveries go, and returns their requests.
func (f *fixture) resume() []testkit.Request {
	f.Clock.Advance(time.Hour) // past every retry's time
	testkit.Check(f.t, f.Client.SetPause(f.t.Context(), false))
	testkit.Eventually(f.t, "no delivery waits", func() bool {
		return !slices.ContainsFunc(f.log(), func(d resource.Delivery) bool { return !d.Status.Finished() })
	})
	return f.receiver.Requests()
}

func (f *fixture) expectSending() {
	requests := f.resume()
	testkit.Equal(f.t, "requests", len(requests), len(f.Sent))
	for _, want := range f.Sent {
		i := slices.IndexFunc(requests, func(r testkit.Request) bool { return r.URI == want.URI && string(r.Body) == want.Body })
		if i < 0 {
			f.t.Errorf("%s was not sent %s", want.URI, want.Body)
			continue
		}
		got, signer := requests[i], f.Signers[want.URI]
		for name, values := range want.Header {
			testkit.Equal(f.t, want.URI+" "+name, got.Header[name], values)
		}
		for _, secret := range signer.Secrets {
			verifier := signature.Verifier{Scheme: signer.Scheme, Secrets: []string{secret}, Now: f.Clock.Now}
			testkit.Equal(f.t, want.URI+" under "+secret, verifier.Verify(got.Header, got.Body), nil)
		}
	}
}

func (f *fixture) expectDenseSequences() {
	last := map[[2]string]int64{} // by workspace and endpoint
	for _, d := range f.log() {
		if d.EndpointID != nil {
			lane := [2]string{d.WorkspaceID, *d.EndpointID}
			last[lane] = max(last[lane], d.Sequence)
		}
	}
	for _, event := range f.Repeats {
		receipt := f.Publish(event.Workspace, event.Type, event.Data)
		made := testkit.All(f.t, f.Client.Deliveries(f.t.Context(), event.Workspace, resource.DeliveryQuery{EventID: receipt.ID}))
		if len(made) == 0 {
			f.t.Errorf("an event for %s got no delivery", event.Workspace)
		}
		for _, d := range made {
			testkit.Equal(f.t, "the next number of "+*d.EndpointID, d.Sequence, last[[2]string{d.WorkspaceID, *d.EndpointID}]+1)
		}
	}
}
