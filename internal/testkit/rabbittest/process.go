package rabbittest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/testkit/localtls"
)

// programs is where Debian keeps the scripts that run as their caller. Those in the path switch to the system's broker.
const programs = "/usr/lib/rabbitmq/bin"

// supervisor runs the broker until its own input ends, which it does when the test binary exits or is killed.
const supervisor = `
trap '' INT
epmd -address 127.0.0.1 & epmd=$!
` + programs + `/rabbitmq-server & broker=$!
read -r _
kill -KILL $broker $epmd
wait
rm -rf "$HOME"`

// erlangFlags keep the broker on loopback, and off the processor while it is idle.
const erlangFlags = "-noinput +S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false " +
	"-kernel inet_dist_use_interface {127,0,0,1}"

const configuration = `
listeners.tcp.default = 127.0.0.1:%[2]d
listeners.ssl.default = 127.0.0.1:%[3]d
ssl_options.certfile = %[1]s/certificate.pem
ssl_options.keyfile = %[1]s/key.pem
load_definitions = %[1]s/definitions.json
max_message_size = %[4]d
`

const definitions = `{
	"vhosts": [{"name": "/"}],
	"users": [
		{"name": "hookline", "password_hash": %[1]q, "hashing_algorithm": "rabbit_password_hashing_sha256", "tags": ""},
		{"name": "reader", "password_hash": %[1]q, "hashing_algorithm": "rabbit_password_hashing_sha256", "tags": ""}
	],
	"permissions": [
		{"user": "hookline", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
		{"user": "reader", "vhost": "/", "configure": "^$", "write": "^$", "read": ".*"}
	]
}`

const startLimit = 3 * time.Minute

func start() (*Broker, error) {
	dir, err := os.MkdirTemp("", "rabbitmq")
	if err != nil {
		return nil, err
	}
	var plainPort, tlsPort, epmdPort, nodePort int
	if err := choosePorts(&plainPort, &tlsPort, &epmdPort, &nodePort); err != nil {
		return nil, err
	}
	certificate, key, err := localtls.New()
	if err != nil {
		return nil, err
	}
	for name, content := range map[string][]byte{
		"rabbitmq.conf":    fmt.Appendf(nil, configuration, dir, plainPort, tlsPort, MaxMessageSize),
		"definitions.json": fmt.Appendf(nil, definitions, passwordHash()),
		"enabled_plugins":  []byte("[]."),
		"certificate.pem":  certificate,
		"key.pem":          key,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	b := &Broker{
		URL:     fmt.Sprintf("amqp://hookline:%s@127.0.0.1:%d/", Password, plainPort),
		TLSURL:  fmt.Sprintf("amqps://hookline:%s@127.0.0.1:%d/", Password, tlsPort),
		Address: fmt.Sprint("127.0.0.1:", plainPort),
		CAPEM:   string(certificate),
		env: []string{
			"PATH=" + os.Getenv("PATH"),
			"HOME=" + dir,
			"LANG=C.UTF-8",
			"ERL_EPMD_ADDRESS=127.0.0.1",
			fmt.Sprint("ERL_EPMD_PORT=", epmdPort),
			fmt.Sprint("RABBITMQ_DIST_PORT=", nodePort),
			"RABBITMQ_NODENAME=test@localhost",
			"RABBITMQ_CONF_ENV_FILE=" + dir + "/none",
			"RABBITMQ_CONFIG_FILE=" + dir + "/rabbitmq.conf",
			"RABBITMQ_ENABLED_PLUGINS_FILE=" + dir + "/enabled_plugins",
			"RABBITMQ_MNESIA_BASE=" + dir + "/data",
			"RABBITMQ_LOG_BASE=" + dir,
			"RABBITMQ_LOGS=-",
			"RABBITMQ_ALLOW_INPUT=true", // The script then becomes the broker, instead of being its parent.
			"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=" + erlangFlags,
			"RABBITMQ_CTL_ERL_ARGS=" + erlangFlags,
		},
	}
	return b, b.run(dir)
}

// run starts the broker, and waits until it admits a user.
func (b *Broker) run(dir string) error {
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	input, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	b.lifeline = lifeline

	command := exec.Command("sh", "-c", supervisor)
	command.Dir = dir
	command.Env = b.env
	command.Stdin = input
	command.Stdout = log
	command.Stderr = log
	if err := command.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(startLimit); ; time.Sleep(100 * time.Millisecond) {
		conn, err := amqp.Dial(b.URL)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%w; it wrote:\n%s", err, output)
		}
	}
}

// Control runs rabbitmqctl. That takes about a second, and what it changes holds for every test.
func (b *Broker) Control(t testing.TB, args ...string) {
	t.Helper()
	command := exec.Command(filepath.Join(programs, "rabbitmqctl"), args...)
	command.Env = b.env
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("rabbitmqctl %v: %v\n%s", args, err, output)
	}
}

func choosePorts(ports ...*int) error {
	for _, port := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close() // Each is held until all are chosen, so that they differ.
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return nil
}

// passwordHash returns Password as RabbitMQ stores it: four bytes of salt, and the hash of the salted password.
func passwordHash() string {
	const salt = "salt"
	sum := sha256.Sum256([]byte(salt + Password))
	return base64.StdEncoding.EncodeToString(append([]byte(salt), sum[:]...))
}
