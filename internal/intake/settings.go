package intake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// source is a topic or a queue whose settings have been checked.
type source interface {
	// consume connects, passes messages to the intake's publish and acknowledges them, until the connection fails or
	// ctx ends. It tells the intake's status once the broker has been reached, and leaves nothing open.
	consume(context.Context, *intake) error
}

// brokerType is the fields of one type of intake. They have the names that the destination of that type gives them.
type brokerType struct {
	required, optional []string
	// open checks the settings, and does no I/O.
	open func(settings) (source, error)
}

var brokerTypes = map[string]brokerType{
	resource.DestinationKafka:    kafkaType,
	resource.DestinationRabbitMQ: rabbitType,
	resource.DestinationSQS:      sqsType,
}

// settings holds an intake's fields, with what their variables and files say.
type settings map[string]string

// Check says what is wrong with the intakes' settings. It connects to nothing.
func Check(intakes []config.Intake) error {
	for _, given := range intakes {
		if _, _, err := readSettings(given); err != nil {
			return err
		}
	}
	return nil
}

func readSettings(given config.Intake) (settings, source, error) {
	s := settings{}
	for _, field := range slices.Sorted(maps.Keys(given.Fields)) {
		var err error
		if s[field], err = given.Fields[field].Read(); err != nil {
			return nil, nil, fmt.Errorf("intakes.%s.%s: %w", given.Name, field, err)
		}
	}
	opened, err := s.open()
	if problem, ok := errors.AsType[*webhook.Problem](err); ok {
		err = fmt.Errorf("intakes.%s.%s", given.Name, strings.TrimPrefix(problem.Detail, "destination."))
	}
	return s, opened, err
}

func (s settings) open() (source, error) {
	t, known := brokerTypes[s["type"]]
	if !known {
		return nil, webhook.Invalid("type", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(brokerTypes)), ", "))
	}
	fields := slices.Concat(t.required, t.optional)
	for _, field := range slices.Sorted(maps.Keys(s)) {
		if field != "type" && !slices.Contains(fields, field) {
			return nil, webhook.Invalid(fmt.Sprintf("%.60s", field), "is not a field of the type %s, which has %s",
				s["type"], strings.Join(fields, ", "))
		}
		if field != "ca_pem" && strings.ContainsAny(s[field], "\r\n\x00") {
			return nil, webhook.Invalid(field, "must be one line of UTF-8 text")
		}
	}
	for _, field := range t.required {
		if s[field] == "" {
			return nil, webhook.Invalid(field, "is required")
		}
	}
	return t.open(s)
}

// asDestination returns the settings that an intake shares with a kind of destination, once that kind has checked them.
func (s settings) asDestination(kind destination.Kind) (resource.Destination, error) {
	shared := resource.Destination{Type: s["type"]}
	description := kind.Describe()
	for _, field := range description.Fields {
		if err := field.SetText(&shared, s[field.Name]); err != nil {
			return shared, err
		}
	}
	shared, err := description.Resolve(shared, nil)
	if err != nil {
		return shared, err
	}
	return shared, kind.Check(destination.Target{Settings: shared})
}

// maxErrorText keeps a broker's words from filling the log and the overview.
const maxErrorText = 500

// redact returns an error that is fit for the log, since a broker's or a library's may quote the credentials.
func (s settings) redact(err error) error {
	secrets := []string{s["url"], s["password"], s["secret_access_key"], s["session_token"]}
	if u, err := url.Parse(s["url"]); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, password)
	}
	text := err.Error()
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, webhook.Mask)
		}
	}
	return fmt.Errorf("%.*s", maxErrorText, text)
}
