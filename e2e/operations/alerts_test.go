package operations

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
)

func TestAlertRulesAreValidAndFire(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "promtool", "--version")
	for verb, file := range map[string]string{"check": "../../docs/alerts.yml", "test": "testdata/alerts_test.yml"} {
		if output, err := exec.CommandContext(t.Context(), "promtool", verb, "rules", file).CombinedOutput(); err != nil {
			t.Errorf("promtool %s rules: %v\n%s", verb, err, output)
		}
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "promtool", "--version")
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testkit.Check(t, json.Unmarshal(testkit.Must(os.ReadFile("../../docs/grafana.json"))(t), &dashboard))
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel_%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	output, err := exec.CommandContext(t.Context(), "promtool", "check", "rules", testkit.WriteFile(t, "rules.yml", rules)).CombinedOutput()
	if err != nil || !strings.Contains(rules, "hookline_") {
		t.Errorf("promtool check rules: %v\n%s", err, output)
	}
}
