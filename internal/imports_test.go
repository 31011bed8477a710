// Package internal tests which packages may import which.
package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/hookline/hookline/"

// layers lists every package, from the bottom up. A package may import only packages on earlier lines.
// To add a package, put its name on the lowest line that allows its imports. Names leave out "internal/".
var layers = [][]string{
	// These know nothing of the server.
	{"resource", "signature", "brand", "clock", "fault", "jsonenc", "keyring", "mailer", "openapi", "openid", "pattern", "typo", "wake"},
	{"textfile"},
	{"awsapi", "client", "receive", "reference"},

	// The domain's types and rules.
	{"webhook"},
	{"catalogfile", "filter", "outage", "profile", "schema", "share", "validate"},
	{"config", "export", "expression", "fromsvix", "guide"},

	// Storing and sending.
	{"sqldb", "certificate", "egress", "peer", "telemetry"},
	{"store", "destination"},
	{"store/accounts", "store/history", "store/prune", "store/refusals", "store/rekey", "store/remask", "store/transfer"},
	{"store/broadcasts"},
	{"store/catchup", "store/erasure", "store/eventtypes", "store/mailqueue", "store/responses", "store/sources", "store/throttle"},
	{"store/acmecache"},
	{"destination/memo", "destination/rest"},
	{"destination/pubsub", "destination/servicebus"},
	{"destination/aws"},
	{"destination/brokerpool", "destination/chat", "destination/feed", "destination/httppost"},
	{"destination/kafka", "destination/rabbitmq"},
	{"destination/kinds"},

	// What the server does.
	{"auth", "dispatch"},
	{"operations"},
	{"service"},

	// The HTTP interfaces.
	{"gate"},
	{"api", "dashboard", "svix"},

	// Messages from brokers, which have the API's form.
	{"intake"},

	// The program.
	{"server"},
	{"demo"},
	{"cli"},
	{"cmd/hookline"},

	// Test helpers come last, so that nothing in the program can import them.
	{"measure", "openid/openidtest", "testkit/localtls", "testkit/skip"},
	{"testdb", "testkit/kafkatest", "testkit/rabbittest"},
	{"testkit/awstest", "testkit/chattest"},
	{"destination/rest/resttest", "testkit/pubsubtest", "testkit/servicebustest"},
	{"testkit"},
	{"testkit/provider", "testkit/signed", "testkit/svixstandin", "dashboard/dashboardtest"},
}

var (
	drivers = []string{"github.com/jackc/pgx", "modernc.org/sqlite"}
	// driverUsers are the only packages that may import a database driver.
	driverUsers = []string{"sqldb", "store/transfer", "testdb", "testkit"}
)

func TestImportsPointDownward(t *testing.T) {
	imports := readImports(t)
	for name, imported := range imports {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer: add it to the table", name)
			continue
		}
		for _, target := range imported {
			if folder, ours := strings.CutPrefix(target, module); ours {
				if layer := layerOf(shortName(folder)); layer < 0 || layer >= layerOf(name) {
					t.Errorf("%s imports %s, which is not in a lower layer", name, shortName(folder))
				}
			}
		}
	}
	for _, name := range slices.Concat(layers...) {
		if _, exists := imports[name]; !exists {
			t.Errorf("the table names %s, which does not exist", name)
		}
	}
}

func TestOnlyTheDatabaseLayerImportsDrivers(t *testing.T) {
	for name, imported := range readImports(t) {
		for _, target := range imported {
			isDriver := slices.ContainsFunc(drivers, func(driver string) bool { return strings.HasPrefix(target, driver) })
			if isDriver && !slices.Contains(driverUsers, name) {
				t.Errorf("%s imports %s: put what depends on the engine in sqldb", name, target)
			}
		}
	}
}

// The service makes the API's documents, so a change to one of them cannot reach a query or the send path.
func TestStoringAndDispatchingKnowNoDocuments(t *testing.T) {
	for name, imported := range readImports(t) {
		top, _, _ := strings.Cut(name, "/")
		if slices.Contains([]string{"sqldb", "store", "dispatch"}, top) && slices.Contains(imported, module+"resource") {
			t.Errorf("%s imports resource: give it a type in webhook instead", name)
		}
	}
}

func shortName(folder string) string { return strings.TrimPrefix(folder, "internal/") }

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

// readImports returns each package's imports, without those of its tests. It reads the files for every platform.
func readImports(t *testing.T) map[string][]string {
	t.Helper()
	repository := os.DirFS("..")
	imports := map[string][]string{}
	read := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := shortName(path.Dir(file))
		imported := imports[name]
		for _, spec := range syntax.Imports {
			imported = append(imported, strings.Trim(spec.Path.Value, `"`))
		}
		slices.Sort(imported)
		imports[name] = slices.Compact(imported)
		return nil
	}
	for _, root := range []string{"client", "cmd", "internal", "receive", "resource", "signature"} {
		if err := fs.WalkDir(repository, root, read); err != nil {
			t.Fatal(err)
		}
	}
	return imports
}
