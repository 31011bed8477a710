package endurance

import (
	"flag"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
)

var seed = flag.Uint64("seed", 1, "seeds the moments of kills, and the choice of faults")

func TestMain(m *testing.M) { testkit.Main(m) }
