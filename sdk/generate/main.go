// Command generate writes the SDKs' types and operations from the OpenAPI
// description. It runs in the sdk folder.
package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"text/template"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/openapi"
	"github.com/hookline/hookline/internal/server"
)

//go:embed *.tmpl
var templates embed.FS

// outputs maps each generated file to its template.
var outputs = map[string]string{
	"typescript/src/types.ts":            "types.ts.tmpl",
	"typescript/src/operations.ts":       "operations.ts.tmpl",
	"python/src/hookline/types.py":       "types.py.tmpl",
	"python/src/hookline/_operations.py": "operations.py.tmpl",
	asyncOperations:                      "operations.py.tmpl",
}

const asyncOperations = "python/src/hookline/_async_operations.py"

func main() {
	files, err := generate(context.Background())
	for path, content := range files {
		err = errors.Join(err, os.WriteFile(path, content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context) (map[string][]byte, error) {
	description, err := describe(ctx)
	if err != nil {
		return nil, err
	}
	methods, err := methodsOf(description)
	if err != nil {
		return nil, err
	}
	set, err := template.New("").Funcs(template.FuncMap{
		"typescript": typeScript.spell, "python": python.spell, "snake": snakeCase, "quoted": quoted,
		"pythonInput": python.withTime("str | datetime").spell,
	}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for path, name := range outputs {
		var out bytes.Buffer
		data := map[string]any{
			"Types": description.Types, "Inputs": inputsOf(description), "Methods": methods, "Async": path == asyncOperations,
		}
		if err := set.ExecuteTemplate(&out, name, data); err != nil {
			return nil, err
		}
		files[path] = out.Bytes()
	}
	return files, nil
}

// describe asks a throwaway server, as the description is made from its route table.
func describe(ctx context.Context) (_ *openapi.Description, err error) {
	dir, err := os.MkdirTemp("", "hookline-generate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cfg, err := config.Parse("--listen=127.0.0.1:0", "--data="+dir)
	if err != nil {
		return nil, err
	}
	s, err := server.Start(ctx, cfg, server.Options{Log: slog.New(slog.DiscardHandler)})
	defer log.SetOutput(os.Stderr) // which the server has taken over
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	response, err := http.Get(s.URL + "/openapi.json")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	encoded, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	return openapi.Read(encoded)
}
