package service

import (
	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// withheldMessage stands in for an error that may quote an event's data.
const withheldMessage = "the details may quote the event's data, which you may not read"

// sight is what a caller sees of the log. For one who may not read payloads it leaves out bodies, replies, and
// whatever may quote them. Routes that would be of no use without those need [auth.Payloads] instead.
type sight struct{ payloads bool }

func sightOf(scope Scope) sight { return sight{scope.Can(auth.Payloads)} }

func (v sight) delivery(d webhook.LoggedDelivery) resource.Delivery {
	out := describeDelivery(d)
	quotes := d.Last.Cause == webhook.CauseFilter || d.Last.Cause == webhook.CausePayload ||
		d.Last.Cause == webhook.CauseTransform
	if quotes && !v.payloads {
		out.LastResult.Message = withheldMessage
	}
	return out
}

func (v sight) attempt(a webhook.LoggedAttempt) resource.Attempt {
	out := describeAttempt(a)
	if !v.payloads {
		out.ResponseBody = ""
	}
	return out
}

func (v sight) browsedAttempt(a webhook.BrowsedAttempt) webhook.BrowsedAttempt {
	a.Delivery.First = nil
	if !v.payloads {
		a.Body = nil
	}
	return a
}

func (v sight) event(e history.LoggedEvent) resource.Event {
	out := describeEvent(e)
	if !v.payloads {
		out.Data = []byte("null")
		out.Headers = nil
		out.Withheld = true
	}
	return out
}

func (v sight) refusedEvent(e webhook.RefusedEvent) resource.RefusedEvent {
	if !v.payloads {
		e.Data = ""
		e.Cause = withheldMessage
	}
	return resource.RefusedEvent(e)
}

func (v sight) test(result resource.TestResult) resource.TestResult {
	if !v.payloads {
		result.ResponseBody = ""
	}
	return result
}

func (v sight) expressionError(message string) string {
	if message != "" && !v.payloads {
		return withheldMessage
	}
	return message
}
