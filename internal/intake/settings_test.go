package intake

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/config"
)

func load(t *testing.T, intakes string) (settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hookline.yaml")
	if err := os.WriteFile(path, []byte("intakes: "+intakes), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("--config=" + path)
	if err != nil {
		return nil, err
	}
	s, _, err := readSettings(cfg.Intakes[0])
	return s, err
}

func TestBadSettingsNameTheirFaultAndNoSecret(t *testing.T) {
	t.Parallel()
	const (
		kafka = "{a: {type: kafka, brokers: [localhost:9092], topic: t, "
		sqs   = "{a: {type: sqs, access_key_id: id, secret_access_key: hunter2, "
		queue = "queue_url: 'https://sqs.eu-west-1.amazonaws.com/123456789012/q', "
	)
	for intakes, want := range map[string]string{
		"[{type: kafka}]":              "intakes: must map names to intakes",
		"{type: kafka}":                "intakes.type: must be an intake's name",
		"{a b: {type: kafka}}":         `the name "a b" must be`,
		"{a: {type: nats}}":            "intakes.a.type: must be one of kafka, rabbitmq, sqs",
		"{a: {type: kafka, topic: t}}": "intakes.a.brokers: is required",

		"{a: {type: kafka, topic: t, brokers: localhost}}":                      "intakes.a.brokers: a broker's address must be a host and a port",
		"{a: {type: rabbitmq, queue: q, url: 'http://u:hunter2@localhost'}}":    "intakes.a.url: must look like amqps://",
		"{a: {type: rabbitmq, queue: q, url: 'amqp://u:hunter2/%@localhost/'}}": "intakes.a.url: must look like amqps://",

		kafka + "queue: q}}":                        "intakes.a.queue: is not a field of the type kafka, which has brokers, topic,",
		kafka + "tls: maybe}}":                      "intakes.a.tls: must be true or false",
		kafka + "password: hunter2}}":               "intakes.a.sasl_mechanism: is required",
		kafka + "sasl_mechanism: GSSAPI}}":          "intakes.a.sasl_mechanism: must be one of PLAIN,",
		kafka + "password: 0123}}":                  `intakes.a: "password" must be in quotes`,
		kafka + "password: '${PASSWORD}'}}":         "write {env: NAME}",
		kafka + "password: {value: hunter2}}}":      "must be a value, or {env: NAME}, or {file: PATH}",
		kafka + "password: {env: HOOKLINE_UNSET}}}": "intakes.a.password: the variable HOOKLINE_UNSET is not set",
		kafka + "password: {file: no-such-file}}}":  "intakes.a.password: no-such-file: ",
		kafka + "ca_pem: hunter2}}":                 "intakes.a.ca_pem: must hold a certificate",

		"{a: {type: sqs, " + queue + "}}":                         "intakes.a.access_key_id: is required",
		sqs + "queue_url: 'http://localhost/q'}}":                 "intakes.a.queue_url: must look like https://sqs.",
		sqs + queue + "region: us-east-1}}":                       "intakes.a.region: must be eu-west-1",
		sqs + queue + "endpoint: 'http://u:hunter2@localhost/'}}": "intakes.a.endpoint: must look like",
	} {
		_, err := load(t, intakes)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", intakes, err, want)
		}
	}
}

func TestCredentialsFromAFileAreTrimmedAndRedacted(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "url")
	if err := os.WriteFile(path, []byte("\uFEFFamqp://u:p%2Fq@localhost/\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := load(t, "{a: {type: rabbitmq, queue: q, url: {file: '"+path+"'}}}")
	if err != nil {
		t.Fatal(err)
	}
	got := s.redact(errors.New("amqp://u:p%2Fq@localhost/ refused p/q")).Error()
	if strings.ContainsAny(got, "/q") || !strings.Contains(got, "refused") {
		t.Errorf("the error is %q", got)
	}
}
