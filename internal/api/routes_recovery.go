package api

import (
	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/resource"
)

func (a *API) recoveryRoutes() {
	s := a.service
	handle(a, post("testEndpoint", endpointPath+"/test", auth.Recover, "Send a test event to an endpoint"),
		func(c call, in resource.TestInput) (resource.TestResult, error) {
			return lingering(a, c, func() (resource.TestResult, error) { return s.TestEndpoint(c.ctx, c.Scope, c.id(), in) })
		})
	handle(a, post("testURL", workspacePath+"/test", auth.Manage, "Send a test event to an unsaved URL or destination"),
		func(c call, in resource.URLTestInput) (resource.TestResult, error) {
			return lingering(a, c, func() (resource.TestResult, error) { return s.TestURL(c.ctx, c.Scope, in) })
		})
	handleID(a, post("retryDelivery", deliveryPath+"/retry", auth.Recover, "Make a delivery's next attempt now"), s.Retry)
	handleID(a, post("resendDelivery", deliveryPath+"/resend", auth.Recover, "Send a past delivery again, as a new one"),
		s.Resend)
	handleAction(a, post("giveUpDelivery", deliveryPath+"/give-up", auth.Recover, "Stop trying a delivery"), s.GiveUp)
	handleID(a, post("cancelDelivery", deliveryPath+"/cancel", auth.Recover, "Cancel a waiting delivery"), s.Cancel)
	handleIDInput(a, post("cancelDeliveries", endpointPath+"/cancel", auth.Recover, "Cancel an endpoint's waiting deliveries"),
		s.CancelWaiting)
	handleIDInput(a, post("retryEndpoint", endpointPath+"/retry", auth.Recover, "Try an endpoint's retrying deliveries now"),
		s.RetryEndpoint)
	handleInput(a, post("retryAll", "/v1/retry", auth.RecoverAll, "Try every workspace's retrying deliveries now"), s.RetryAll)
	handleIDInput(a, post("replayEndpoint", endpointPath+"/replay", auth.Recover, "Replay failed and dropped deliveries"),
		s.Replay)
	handleInput(a, post("replayAll", "/v1/replay", auth.RecoverAll,
		"Replay what failed in a time range, in every workspace"), s.ReplayAll)

	handleScope(a, get("getPause", "/v1/pause", auth.Inspect, "See whether the server is paused"), s.Pause)
	handleInput(a, put("setPause", "/v1/pause", auth.RecoverAll, "Hold every delivery, or let them go"), s.SetPause)
}
