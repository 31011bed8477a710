package cli

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// parseHeaders reads headers in the form "Name: value". Names keep their spelling.
func parseHeaders(given []string) (http.Header, error) {
	header := http.Header{}
	for _, text := range given {
		name, value, ok := strings.Cut(text, ":")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, usage(`--header: must look like "Name: value"`)
		}
		header[name] = append(header[name], strings.TrimSpace(value))
	}
	return header, nil
}

func flatten(header http.Header) map[string]string {
	flat := make(map[string]string, len(header))
	for name, values := range header {
		flat[name] = strings.Join(values, ", ")
	}
	return flat
}

func headerLines(headers map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		fmt.Fprintf(&text, "%s: %s\n", name, headers[name])
	}
	return text.String()
}
