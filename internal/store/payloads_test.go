package store

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/hookline/hookline/internal/webhook"
)

func TestPayloadsShareABudget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const mib = 1 << 20
		budget := newPayloadBudget(32 * 10 * mib)
		large, small := slices.Repeat([]int64{mib}, 100), slices.Repeat([]int64{1 << 10}, 100)
		read := func(what string, want int, sizes ...int64) (finish func()) {
			t.Helper()
			ctx, finish := context.WithCancel(t.Context())
			if got, err := budget.reserve(ctx, sizes...); got != want || errors.Is(err, webhook.ErrOverloaded) != (want == 0) {
				t.Errorf("%s: room for %d, want %d (%v)", what, got, want, err)
			}
			return finish
		}

		first := read("a full page", 8, large...)
		second := read("what is left", 2, large...)
		read("nothing left", 0, large...)()
		read("small ones need none", 100, small...)()
		read("a small one, then a large one", 1, 1, mib)()

		first()
		second()
		huge := read("more than the budget", 1, 25*mib, 1)
		read("beside that", 0, mib)()
		go huge()
		read("one that waits its turn", 1, mib)()
	})
}
