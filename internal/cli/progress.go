package cli

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// unknownTotal makes progress a count instead of a bar.
const unknownTotal = -1

// showProgress draws on a terminal, and elsewhere stays silent. Finish takes it away again.
func showProgress(to io.Writer, doing string, total int) (advance func(int), finish func()) {
	if !isTerminal(to) || total == 0 {
		return func(int) {}, func() {}
	}
	bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(to), progressbar.OptionSetDescription(doing),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	// A terminal that cannot be drawn on is no reason to stop.
	return func(n int) { _ = bar.Add(n) }, func() { _ = bar.Clear() }
}
