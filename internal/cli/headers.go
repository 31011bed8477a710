package cli

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// parseHeaders reads headers in the form "Name: value". Names keep their spelling,
// and an empty text is no header.
func parseHeaders(given []string) (http.Header, error) {
	header := http.Header{}
	for _, text := range given {
		if text == "" {
			continue
		}
		name, value, ok := strings.Cut(text, ":")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, usage(`--header: must look like "Name: value"`)
		}
		header[name] = append(header[name], strings.TrimSpace(value))
	}
	return header, nil
}

// savedHeader finds the headers in a copy from a log, a browser or curl -v. It
// passes over the request line and HTTP/2's pseudo-headers.
var savedHeader = regexp.MustCompile(`(?m)^[> \t]*([^\s:>]+:.*)`)

func savedHeaders(text []byte) (headers []string) {
	for _, match := range savedHeader.FindAllSubmatch(text, -1) {
		headers = append(headers, string(match[1]))
	}
	return headers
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
