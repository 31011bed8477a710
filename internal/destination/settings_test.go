package destination

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// broker is a kind with a field of every sort.
type broker struct{ Kind }

func (broker) Describe() Description {
	return Description{Fields: []Field{
		{Name: "brokers", Required: true, Routes: true},
		{Name: "topic"},
		{Name: "tls", Routes: true},
		{Name: "ca_pem", Multiline: true},
		{Name: "sasl_mechanism", Choices: []string{"plain"}},
		{Name: "password", Secret: true},
		{Name: "url", Secret: true, Routes: true},
		{Name: "connection_string", Secret: true},
		{Name: "service_account_key", Secret: true},
	}}
}

func TestSecretsAreKeptOnlyWhileTheyGoToTheSamePlace(t *testing.T) {
	type settings = resource.Destination
	d := broker{}.Describe()
	stored := settings{Type: "broker", Brokers: []string{"a:1"}, Password: "hunter2", URL: "amqps://a/"}
	resolve := func(edit func(*settings)) (settings, error) {
		given := d.Masked(stored)
		edit(&given)
		return d.Resolve(given, &stored)
	}

	got, err := resolve(func(s *settings) { s.Brokers = []string{" a:1\u200b"}; s.Topic = "events\n" })
	want := stored
	want.Topic = "events"
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a change of topic gave %+v, %v", got, err)
	}
	if got, err := resolve(func(s *settings) { s.Password = "" }); err != nil || got.Password != "" {
		t.Errorf("a secret that was left out gave %q, %v", got.Password, err)
	}

	for _, c := range []struct {
		edit func(*settings)
		want string
	}{
		{func(s *settings) { s.Brokers = []string{"a:1", "b:1"} }, "password: give its value, since a stored one is kept only while brokers"},
		{func(s *settings) { s.TLS = new(false) }, "only while tls"},
		{func(s *settings) { s.URL = "amqps://b/" }, "only while url"},
		{func(s *settings) { s.URL = stored.URL }, "only while url"}, // A right guess is refused as a wrong one is.
		{func(s *settings) { s.Type = "other" }, "password: give its value, since there is no stored one"},
		{func(s *settings) { s.ConnectionString = webhook.Mask }, "connection_string: give its value"},
		{func(s *settings) { s.Brokers = []string{} }, "brokers: is required"},
		{func(s *settings) { s.Brokers = make([]string, maxListItems+1) }, "brokers: must have at most"},
		{func(s *settings) { s.Bucket = "b" }, "bucket: is not a field of the type broker, which has brokers, topic"},
		{func(s *settings) { s.SASLMechanism = "other" }, "sasl_mechanism: must be one of plain"},
		{func(s *settings) { s.Topic = "a\nb" }, "topic: must not hold control characters"},
		{func(s *settings) { s.CAPEM = strings.Repeat("a\n", maxMultiline) }, "ca_pem: must be at most"},
	} {
		if _, err := resolve(c.edit); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestEchoedSecretsAreConcealed(t *testing.T) {
	target := Target{Settings: resource.Destination{
		Topic:             "events",
		Password:          "SECRET one",
		URL:               "https://user:SECRET%2Ftwo@chat.example/services/SECRET-three-0123456?sig=SECRET-four-01234567",
		ConnectionString:  "Endpoint=sb://bus.example/;SharedAccessKeyName=sender;SharedAccessKey=SECRETfive=",
		ServiceAccountKey: `{"private_key":"SECRET\nsix"}`,
	}}
	const echo = `events services sender: SECRET+one SECRET/two SECRET-three-0123456 SECRET-four-01234567 SECRETfive%3D SECRET\nsix`
	const want = "events services sender: **** **** **** **** **** ****"
	o := Conceal(broker{}, target, webhook.Outcome{Message: echo + "\x00", Body: []byte(echo)})
	if o.Message != want || string(o.Body) != want {
		t.Errorf("the message is %q, and the body %q", o.Message, o.Body)
	}
}
