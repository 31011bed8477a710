package memo

import (
	"testing"
	"time"
)

func TestOnlyARejectedOrLongUnusedValueIsFetchedAgain(t *testing.T) {
	cache := New[int, int](time.Now)
	fetches := 0
	get := func(key int) int {
		value, _ := cache.Get(t.Context(), key, func() (int, time.Duration, error) {
			fetches++
			return fetches, time.Hour, nil
		})
		return value
	}
	first := get(0)
	for range 2 {
		if cache.Reject(0, first); get(0) != first+1 {
			t.Fatalf("rejecting one value has led to %d fetches in all, want 2", fetches)
		}
	}
	for key := range maxEntries {
		get(key + 1)
	}
	if get(0) == first+1 {
		t.Errorf("the cache holds over %d entries", maxEntries)
	}
}
