// Package webhook is the domain: what a workspace, an endpoint, an event and a
// delivery are, and the rules that hold for them. It does no I/O.
package webhook
