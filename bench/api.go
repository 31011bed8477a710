package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// api is how a server spells the steps of a run. Each format takes a workspace's id.
type api struct {
	workspace, endpoints, publish string // paths
	endpoint                      string // a body, which takes a URL instead
	exchange                      string // another, which takes a broker's URL, host, user and password, and an exchange
	members                       string // of an event, beside its data
}

var (
	hooklineAPI = api{
		workspace: "/v1/workspaces/%s", endpoints: "/v1/workspaces/%s/endpoints", publish: "/v1/workspaces/%s/events",
		endpoint: `{"url":%q,"event_types":["*"]}`, members: `"type":"order.paid"%.0s`,
		exchange: `{"destination":{"type":"rabbitmq","url":%[1]q,"exchange":%[5]q},"event_types":["*"]}`,
	}
	outpostAPI = api{
		workspace: "/api/v1/tenants/%s", endpoints: "/api/v1/tenants/%s/destinations", publish: "/api/v1/publish%.0s",
		endpoint: `{"type":"webhook","topics":["*"],"config":{"url":%q}}`,
		members:  `"tenant_id":%q,"topic":"order.paid","eligible_for_retry":true`,
		exchange: `{"type":"rabbitmq","topics":["*"],"config":{"server_url":%[2]q,"exchange":%[5]q},` +
			`"credentials":{"username":%[3]q,"password":%[4]q}}`,
	}
)

func (a api) register(address, workspace string, endpoints []string) error {
	err := call(address, http.MethodPut, fmt.Sprintf(a.workspace, workspace), "{}")
	for i := 0; i < len(endpoints) && err == nil; i++ {
		err = call(address, http.MethodPost, fmt.Sprintf(a.endpoints, workspace), endpoints[i])
	}
	return err
}

func call(address, method, path, body string) error {
	request, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return accepted(response)
}

// accepted reads a response to its end, and requires a 2xx.
func accepted(response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		body, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	_, err := io.Copy(io.Discard, response.Body)
	return err
}
