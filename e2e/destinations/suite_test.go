package destinations

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func TestEveryKindHasACase(t *testing.T) {
	t.Parallel()
	for _, kind := range testkit.SQLite(t).Start().Running.Service.DestinationTypes() {
		if cases[kind] == nil && kind != resource.DestinationFeed { // Nothing is sent to a feed.
			t.Errorf("%s has no case", kind)
		}
	}
}

// story takes one kind through everything that an endpoint can meet, in turn.
type story struct {
	*rig
	server      *testkit.Server
	link        *link
	description destination.Description
}

func TestEveryKind(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		var l link
		server := db.Start(testkit.Without("--allow-networks"), l.option())
		for _, name := range names() {
			t.Run(name, func(t *testing.T) {
				kind, _, _ := strings.Cut(name, "-")
				s := story{newRig(t, server.Node, name, cases[name](t)), server, &l, server.Running.Service.DescribeKind(kind)}
				s.arrivesIntactAndSigned()
				s.keepsOrderThroughAnOutage()
				s.obeysTheGuard()
				s.reportsWrongCredentials()
				s.showsNoCredential()
			})
		}
	})
}

func (s story) arrivesIntactAndSigned() {
	t := s.t
	numbers := s.publish(3)
	testkit.Equal(t, "events received", slices.Sorted(slices.Values(s.await(numbers))), numbers)
	if s.description.Unsigned { // It gets a message for people to read.
		return
	}
	verifier := signature.Verifier{Scheme: signature.Standard, Secrets: []string{s.created.SigningSecret}}
	for _, m := range s.received {
		testkit.Check(t, verifier.Verify(m.header, m.body))
		number := string(numberPattern.FindSubmatch(m.body)[1])
		if data := dataOf(testkit.Must(strconv.Atoi(number))(t)); !bytes.Contains(m.body, []byte(data)) {
			t.Errorf("the body %q does not hold the data %q", m.body, data)
		}
		if s.endpoint.Destination != nil {
			testkit.Equal(t, "the id", m.header.Get(destination.AttributeID), m.header.Get("webhook-id"))
			testkit.Equal(t, "the type", m.header.Get(destination.AttributeType), "order.paid")
			testkit.Equal(t, "the sequence", m.header.Get(destination.AttributeSequence), number)
		}
	}
}

func (s story) keepsOrderThroughAnOutage() {
	s.patch(resource.EndpointInput{Ordering: new(resource.OrderSubject)})
	mend := s.link.cut()
	defer mend()
	numbers := s.publish(4)
	testkit.Equal(s.t, "the cause during the outage", s.awaitFailure().Cause, string(webhook.CauseNetwork))
	mend()
	s.catchUp()
	testkit.Equal(s.t, "events received after the outage", s.await(numbers), numbers)
}

// obeysTheGuard takes the workspace's allowance away while its connections are still open.
func (s story) obeysTheGuard() {
	t := s.t
	s.allow([]string{})
	dialled := len(s.server.Network.Dialed())
	_, err := s.node.Client.CreateEndpoint(t.Context(), s.workspace, s.endpoint)
	if problem := testkit.Refused(t, err, http.StatusUnprocessableEntity); !strings.Contains(problem.Error(), "allow") {
		t.Errorf("the refusal is not the guard's: %v", problem.Error())
	}
	numbers := s.publish(1)
	testkit.Equal(t, "the cause without the allowance", s.awaitFailure().Cause, string(webhook.CauseBlocked))
	testkit.Equal(t, "connections made without it", len(s.server.Network.Dialed()), dialled)
	s.allow(loopback)
	s.catchUp()
	testkit.Equal(t, "events received with it", s.await(numbers), numbers)
}

// reportsWrongCredentials would deliver, if a connection that the right ones had opened were used.
func (s story) reportsWrongCredentials() {
	if s.wrong == nil {
		return
	}
	s.patch(resource.EndpointInput{Destination: s.wrong})
	numbers := s.publish(1)
	testkit.Equal(s.t, "the cause with wrong credentials", s.awaitFailure().Cause, string(webhook.CauseAuth))
	s.patch(resource.EndpointInput{Destination: s.endpoint.Destination})
	s.catchUp()
	testkit.Equal(s.t, "events received with the right ones", s.await(numbers), numbers)
}

func (s story) showsNoCredential() {
	t := s.t
	secrets := slices.Clone(s.secrets)
	for _, f := range s.description.Fields {
		for _, settings := range []*resource.Destination{s.endpoint.Destination, s.wrong} {
			if f.Secret && settings != nil && f.Text(*settings) != "" {
				secrets = append(secrets, f.Text(*settings))
			}
		}
	}
	if len(secrets) == 0 {
		t.Fatal("the case has no credential to look for")
	}
	tested := testkit.Must(s.node.Client.TestEndpoint(t.Context(), s.workspace, s.created.ID))(t)
	testkit.Equal(t, "the test was delivered", tested.Delivered, true)
	shown := map[string]string{
		"the server's log":           s.node.Log.String(),
		"the creation, and the test": string(testkit.Must(json.Marshal([]any{s.created, tested}))(t)),
	}
	base := "/v1/workspaces/" + s.workspace
	paths := []string{"/metrics", "/v1/overview", base + "/endpoints", base + "/endpoints/" + s.created.ID, base + "/audit", base + "/deliveries"}
	for _, d := range s.deliveries(resource.Delivered) {
		paths = append(paths, base+"/deliveries/"+d.ID)
	}
	for _, path := range paths {
		response := s.node.Call(http.MethodGet, path, "")
		testkit.Equal(t, "the status of "+path, response.Status, http.StatusOK)
		shown[path] = response.Body
	}
	for _, secret := range secrets {
		inJSON := strings.Trim(string(testkit.Must(json.Marshal(secret))(t)), `"`)
		for where, text := range shown {
			if strings.Contains(text, secret) || strings.Contains(text, inJSON) {
				t.Errorf("%s shows %q", where, secret)
			}
		}
	}
}

// The kinds share one process, since each kill costs a lease on PostgreSQL.
func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		process := db.StartProcess(testkit.Flags("--lease=3s"))
		var rigs []*rig
		for _, name := range names() {
			var available bool
			t.Run(name, func(t *testing.T) {
				cases[name](t)
				available = true
			})
			if available {
				rigs = append(rigs, newRig(t, process.Node, name, cases[name](t)))
			}
		}
		// The first kill finds events that are acknowledged and unsent. The second finds them on their way.
		numbers := map[*rig][]int{}
		for _, paused := range []bool{true, false} {
			for _, r := range rigs {
				r.patch(resource.EndpointInput{Paused: &paused, Ordering: new(resource.OrderSubject)})
				numbers[r] = append(numbers[r], r.publish(4)...)
			}
			process.Restart()
		}
		for _, r := range rigs {
			r.await(numbers[r])
		}
	})
}
