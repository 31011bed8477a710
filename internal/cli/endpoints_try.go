package cli

import (
	"context"
	"errors"

	"github.com/hookline/hookline/resource"
)

type testEndpointCommand struct {
	atEndpoint

	Type string `help:"Send this event type's example from the catalog."`
}

func (c *testEndpointCommand) Run(ctx context.Context) error {
	return c.showTest(c.server().TestEndpointWith(ctx, c.Workspace, c.Endpoint, resource.TestInput{Type: c.Type}))
}

type testURLCommand struct {
	inWorkspace

	To            string `arg:"" name:"url" optional:"" help:"Where the test goes, unless --destination is given."`
	SigningSecret string `placeholder:"SECRET" help:"The secret or private key to sign with. Without one, it is signed only if the profile requires that."`

	requestSettings
}

func (c *testURLCommand) Run(ctx context.Context) error {
	in, err := c.input(nil)
	if err != nil {
		return err
	}
	if in.URL, in.Destination, err = c.urlOrDestination(c.To); err != nil {
		return err
	}
	return c.showTest(c.server().TestURL(ctx, c.Workspace, resource.URLTestInput{
		URL: orZero(in.URL), Destination: in.Destination, SigningSecret: c.SigningSecret,
		Headers: in.Headers, Auth: in.Auth, Profile: orZero(in.Profile), AcceptStatuses: in.AcceptStatuses,
		Batch: in.Batch, Transform: orZero(in.Transform),
	}))
}

// showTest prints the result of a test, and fails unless it was delivered.
func (o output) showTest(result resource.TestResult, err error) error {
	if err != nil {
		return err
	}
	err = o.show(result, "Result", result.Message, "Status", statusCode(result.StatusCode), "Reply", result.ResponseBody)
	if err == nil && !result.Delivered {
		return errors.New("the test was not delivered")
	}
	return err
}
