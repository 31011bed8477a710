package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookline/hookline/resource"
)

var (
	intakeUpDesc = prometheus.NewDesc("hookline_intake_up",
		"1 while this node reads from an intake's broker, and can store what it reads.", []string{"intake"}, nil)
	intakeMessagesDesc = prometheus.NewDesc("hookline_intake_messages_total",
		"Messages taken from an intake, with repeats and refused ones.", []string{"intake"}, nil)
)

// WatchIntakes adds the states of a node's intakes to the metrics.
func (t *Telemetry) WatchIntakes(states func() []resource.Intake) {
	t.metrics.registry.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for _, intake := range states() {
			metrics <- prometheus.MustNewConstMetric(intakeUpDesc, prometheus.GaugeValue, oneIf(intake.Up), intake.Name)
			metrics <- prometheus.MustNewConstMetric(intakeMessagesDesc, prometheus.CounterValue, float64(intake.Messages), intake.Name)
		}
	}))
}
