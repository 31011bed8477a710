package validate_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/resource"
)

func TestInput(t *testing.T) {
	headers := map[string]string{}
	for i := range 33 {
		headers[strconv.Itoa(i)] = ""
	}
	imported := resource.ImportedWorkspace{Endpoints: []resource.ImportedEndpoint{{}, {NextSequence: -1}}}
	for _, test := range []struct {
		input   any
		refused string
	}{
		{resource.Paging{}, ""},
		{resource.Paging{Limit: 1}, ""},
		{&resource.Paging{Limit: 100}, ""},
		{&resource.Paging{Limit: 101}, "limit"},
		{resource.DeliverySearch{DeliveryQuery: resource.DeliveryQuery{Paging: resource.Paging{Limit: -1}}}, "limit"},
		{resource.DeliveryQuery{Status: "failed"}, ""},
		{resource.DeliveryQuery{Status: "lost"}, "status"},
		{resource.KeyInput{}, "scope"},
		{resource.EndpointInput{RateLimit: new(0), EventTypes: make([]string, 500)}, ""},
		{resource.EndpointInput{MaxInFlight: new(0)}, "max_in_flight"},
		{resource.EndpointInput{Ordering: new("")}, "ordering"},
		{resource.EndpointInput{EventTypes: make([]string, 501)}, "event_types"},
		{resource.EndpointInput{Headers: headers}, "headers"},
		{resource.EndpointInput{Batch: &resource.EndpointBatch{}}, ""},
		{resource.EndpointInput{Batch: &resource.EndpointBatch{MaxEvents: 1001}}, "batch.max_events"},
		{imported, "endpoints[1].next_sequence"},
	} {
		err := validate.Input(test.input)
		problem, _ := errors.AsType[*resource.Problem](err)
		switch {
		case test.refused == "" && err != nil:
			t.Errorf("%+v was refused: %v", test.input, err)
		case test.refused != "" && (problem == nil || problem.Member != test.refused || problem.Code != "INVALID_VALUE"):
			t.Errorf("%+v: got %v, want %s refused", test.input, err, test.refused)
		}
	}
}
