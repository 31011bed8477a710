package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/webhook"
)

// One request of an import holds no more than this, which is within the server's limits. The exception is a line that
// lists the remaining endpoints of a very large application of Svix's, and goes alone.
const (
	importLines = 500
	importBytes = 1_000_000
	importDepth = 32
)

// readImport divides a file into requests, and sets aside the lines that none could hold.
func readImport(input io.Reader) (batches [][]line, malformed []remark, err error) {
	var groups [][]line
	groupOf := map[string]int{} // by workspace
	for l, err := range lines(input) {
		if err != nil {
			return nil, nil, l.blame(err)
		}
		if len(groups)+len(malformed) == 0 && l.text[0] == '[' {
			return nil, nil, errJSONArray
		}
		if err := checkImportLine(l.text); err != nil {
			malformed = append(malformed, l.remark(err.Error()))
			continue
		}
		id := workspaceOf(l)
		if _, known := groupOf[id]; !known {
			groupOf[id] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupOf[id]] = append(groups[groupOf[id]], l)
	}
	return packBatches(groups, importBytes), malformed, nil
}

func workspaceOf(l line) string { return gjson.GetBytes(l.text, "workspace").Str }

// packBatches keeps each workspace's lines in one batch where they fit, so that
// a dry run, which remembers nothing between batches, sees them together. A workspace
// that does not fit has its batches to itself.
func packBatches(groups [][]line, maxBytes int) (batches [][]line) {
	var size int     // of the last batch
	var divided bool // whether the last workspace took several
	fits := func(count, bytes int) bool {
		return len(batches) > 0 && len(batches[len(batches)-1])+count <= importLines && size+bytes <= maxBytes
	}
	for _, group := range groups {
		groupSize := 0
		for _, l := range group {
			groupSize += len(l.text)
		}
		for i, l := range group {
			if i == 0 && (divided || !fits(len(group), groupSize)) || !fits(1, len(l.text)) {
				batches = append(batches, nil)
				size = 0
				divided = i > 0
			}
			batches[len(batches)-1] = append(batches[len(batches)-1], l)
			size += len(l.text)
		}
	}
	return batches
}

func checkImportLine(text []byte) error {
	if len(text) > importBytes {
		return fmt.Errorf("must be at most %d bytes long; put the workspace's endpoints on several lines", importBytes)
	}
	if err := webhook.CheckJSON(text, importDepth, 0); err != nil {
		return err
	}
	if !gjson.ParseBytes(text).IsObject() {
		return errors.New("must be one JSON object, for one workspace")
	}
	return nil
}
