// Package telemetry reports metrics to Prometheus and traces to OpenTelemetry.
package telemetry

import (
	"context"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Telemetry takes note of traffic. It is safe for concurrent use.
type Telemetry struct{}

// Published notes events that have been stored.
func (t *Telemetry) Published(events, deliveries int) {}

// Attempted notes an attempt, and the state that it left its delivery in.
func (t *Telemetry) Attempted(d *webhook.Delivery, a *webhook.Attempt, status resource.Status) {}

// TraceParent returns the W3C traceparent of the span in ctx, or "".
func (t *Telemetry) TraceParent(ctx context.Context) string { return "" }
