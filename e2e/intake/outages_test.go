package intake

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
)

func awaitDown(t *testing.T, n *testkit.Node, cause string) {
	t.Helper()
	testkit.Eventually(t, "the intake is down with "+cause, func() bool {
		state := stateOf(t, n)
		return !state.Up && state.Error != nil && strings.Contains(*state.Error, cause)
	})
	testkit.Equal(t, "the gauge", strings.Contains(n.Call(http.MethodGet, "/metrics", "").Body, `hookline_intake_up{intake="orders"} 0`), true)
}

func TestRecreatedTopicIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	cluster := kafkatest.Start(t, kfake.SeedTopics(1, topic))
	b := kafkaAt(t, cluster)
	s := db.Start(b.config)
	s.Workspace("acme", "")
	// Only the topic's id tells its records from those of the last one.
	at := time.Now()
	produce := func() {
		record := &kgo.Record{Topic: topic, Timestamp: at, Value: []byte(numbered("acme", 0, 1)[0])}
		testkit.Check(t, cluster.Client(t).ProduceSync(t.Context(), record).FirstErr())
	}
	produce()
	testkit.AwaitRows(t, db, "events", 1)

	deletion := kmsg.NewPtrDeleteTopicsRequest()
	deletion.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: new(topic)}}
	testkit.Must(deletion.RequestWith(t.Context(), cluster.Client(t)))(t)
	testkit.Check(t, cluster.CreateTopic(topic, 1, nil))
	produce()
	testkit.AwaitRows(t, db, "events", 2)

	awaitUp(t, s.Node)
	cluster.Close()
	awaitDown(t, s.Node, "")
}

func TestIntakeOutlastsAWrongPasswordAndAFullDisk(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	cluster := kafkatest.StartSecure(t, kfake.SeedTopics(1, topic))
	b := kafkaAt(t, cluster)
	password := testkit.WriteFile(t, "password", "hunter2\n")
	s := db.Start(configOf("type: kafka, topic: %s, brokers: %q, ca_pem: %q, sasl_mechanism: SCRAM-SHA-512, username: %s, password: {file: %q}",
		topic, cluster.ListenAddrs()[0], cluster.CAPEM, kafkatest.Username, password))
	s.Workspace("acme", "")
	awaitDown(t, s.Node, "password")
	testkit.Check(t, os.WriteFile(password, []byte(kafkatest.Password), 0o600))
	awaitUp(t, s.Node)

	mendEvents, mendOutbox := db.FailInserts("events"), db.FailInserts("outbox")
	b.send("one", numbered("acme", 0, 3)...)
	awaitDown(t, s.Node, "cannot be stored")
	testkit.Equal(t, "acknowledged before the commit", b.acknowledged(), false)
	mendEvents()
	mendOutbox()
	testkit.AwaitRows(t, db, "events", 3)
	awaitUp(t, s.Node)
	testkit.Equal(t, "a password is logged", s.Log.Contains("hunter2") || s.Log.Contains(kafkatest.Password), false)
}

func TestDeadBrokersDelayNeitherStartNorStop(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	// One takes connections and never speaks, and the other hangs up at once.
	silent := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	rude := newLink(t, silent.Addr().String(), func() tap { return func([]byte, bool) verdict { return hangUp } })
	config := "intakes:\n"
	for name, address := range map[string]string{"silent": silent.Addr().String(), "rude": rude} {
		config += fmt.Sprintf(`
  %[1]s-kafka: {type: kafka, brokers: [%[2]q], topic: t, tls: false, sasl_mechanism: PLAIN, username: u, password: {env: HOOKLINE_SECRET}}
  %[1]s-rabbit: {type: rabbitmq, url: "amqp://u:hunter2@%[2]s/", queue: q}
  %[1]s-sqs: {type: sqs, queue_url: "http://%[2]s/q", endpoint: "http://%[2]s", region: r, access_key_id: id, secret_access_key: {env: HOOKLINE_SECRET}}
`, name, address)
	}
	p := testkit.SQLite(t).StartProcess(testkit.YAML(config), testkit.Env("HOOKLINE_SECRET=hunter2"))
	testkit.Equal(t, "/readyz", p.Call(http.MethodGet, "/readyz", "").Status, http.StatusOK)
	testkit.Eventually(t, "three have failed", func() bool {
		failed := 0
		for _, state := range testkit.Must(p.Client.Overview(t.Context()))(t).IntakesOnThisNode {
			if state.Error != nil {
				failed++
			}
		}
		return failed >= 3
	})
	metrics := p.Call(http.MethodGet, "/metrics", "").Body
	testkit.Equal(t, "intakes that are down", len(downGauge.FindAllString(metrics, -1)), 6)
	overview := p.Call(http.MethodGet, "/v1/overview", "").Body
	p.Signal(syscall.SIGTERM)
	testkit.Equal(t, "the exit code", p.Wait(), 0)
	testkit.Equal(t, "a secret is shown", strings.Contains(overview+metrics+p.Log.String(), "hunter2"), false)
	testkit.Equal(t, "the variable is called unknown", p.Log.Contains("HOOKLINE_SECRET"), false)
}

var downGauge = regexp.MustCompile(`hookline_intake_up\{.*\} 0`)

func TestConfigCheckTakesNoMessage(t *testing.T) {
	t.Parallel()
	listener := testkit.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	defer listener.Close()
	file := testkit.WriteFile(t, "hookline.yaml", fmt.Sprintf(`intakes: {a: {type: rabbitmq, queue: q, url: "amqp://u:p@%s"}}`, listener.Addr()))
	code, stdout, _ := testkit.Exec(t, "config", "check", "--config", file)
	testkit.Equal(t, "the exit code", code, 0)
	testkit.Equal(t, "the intake is named", strings.Contains(stdout, "Intakes"), true)
	testkit.Check(t, listener.SetDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("the check connected to the broker")
	}
}
