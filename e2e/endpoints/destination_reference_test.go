package endpoints

import (
	"flag"
	"os"
	"strings"
	"testing"
	"text/template"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

var writeReference = flag.Bool("reference.write", false, "write docs/reference/destinations.md")

const referencePage = `# Kinds of destination

<!-- This page is made from the kinds' descriptions: go test ./e2e/endpoints -run TestDestinationReference -reference.write -->

[The guide](../guides/destinations.md) says how to add, change and verify a destination, and what each kind has been
tested against. A *secret* field is write-only. When a field that *routes* changes, the secrets must be given again.

| Type | What arrives |
|---|---|
{{range .}}| [{{code .Type}}](#{{.Type}}) | {{text .Summary}} |
{{end}}
{{- range .}}
## {{code .Type}}

**{{.Title}}.** {{text .Summary}}{{if .Batches}} It takes {{code "batch"}}.{{end}}
{{with .Fields}}
| Field | | Meaning |
|---|---|---|
{{range .}}| {{code .Name}} | {{notes .}} | {{text .Label}}.{{with .Help}} {{text .}}{{end}}
{{- with .Choices}} One of:{{range .}} {{code .}}{{end}}.{{end}}{{with .Example}} For example, {{code .}}.{{end}} |
{{end}}{{end}}
{{- range .Guide}}
{{text .}}
{{end}}
{{- with .Rights}}
**Rights.** {{text .}}
{{end}}
{{- with .Policy}}
{{fence}}
{{.}}
{{fence}}
{{end}}
{{- end}}`

func fieldNotes(f resource.DestinationField) string {
	var notes []string
	for _, note := range []struct {
		text    string
		applies bool
	}{{f.Type, f.Type != resource.FieldText}, {"required", f.Required}, {"secret", f.Secret}, {"routes", f.Routes}} {
		if note.applies {
			notes = append(notes, note.text)
		}
	}
	return strings.Join(notes, ", ")
}

func TestDestinationReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	const file = "../../docs/reference/destinations.md"
	s := testkit.SQLite(t).Start()
	s.Workspace("acme", "")
	kinds := testkit.Must(s.Client.DestinationKinds(t.Context(), "acme"))(t)
	page := template.Must(template.New("").Funcs(template.FuncMap{
		"code":  func(text string) string { return "`" + text + "`" },
		"fence": func() string { return "```" },
		"text":  strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace,
		"notes": fieldNotes,
	}).Parse(referencePage))
	var made strings.Builder
	testkit.Check(t, page.Execute(&made, kinds.Data))
	want := strings.ReplaceAll(made.String(), kinds.ExternalID, "EXTERNAL_ID")
	if *writeReference {
		testkit.Check(t, os.WriteFile(file, []byte(want), 0o644))
	}
	if string(testkit.Must(os.ReadFile(file))(t)) != want {
		t.Error("docs/reference/destinations.md is out of date: run this test with -reference.write")
	}
}
