// Package e2e tests whole servers through their API, against real receivers.
package e2e

import (
	"testing"

	"github.com/hookline/hookline/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
