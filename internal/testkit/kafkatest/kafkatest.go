// Package kafkatest runs kfake, a Kafka cluster inside the test's process, on loopback.
package kafkatest

import (
	"crypto/tls"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/hookline/hookline/internal/testkit/localtls"
)

// A secure cluster has this user, with every right, under PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
const (
	Username = "hookline"
	Password = "kafka-password-for-tests"
)

// Cluster is closed when its test ends. Make its topics with CreateTopic or [kfake.SeedTopics].
type Cluster struct {
	*kfake.Cluster
	// CAPEM is the certificate of a secure cluster.
	CAPEM string

	clientOptions []kgo.Opt
}

// Start starts three brokers that ask for neither TLS nor a password.
func Start(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return &Cluster{Cluster: cluster, clientOptions: []kgo.Opt{kgo.SeedBrokers(cluster.ListenAddrs()...)}}
}

// StartSecure starts three brokers that require TLS and SASL.
func StartSecure(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	certificatePEM, keyPEM, err := localtls.New()
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := tls.X509KeyPair(certificatePEM, keyPEM)
	if err != nil {
		t.Fatal(err)
	}
	secure := []kfake.Opt{kfake.TLS(&tls.Config{Certificates: []tls.Certificate{certificate}}), kfake.EnableSASL()}
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		secure = append(secure, kfake.Superuser(mechanism, Username, Password))
	}
	cluster := Start(t, append(secure, options...)...)
	cluster.CAPEM = string(certificatePEM)
	cluster.clientOptions = append(cluster.clientOptions,
		kgo.DialTLSConfig(localtls.Trusting(certificatePEM)), kgo.SASL(plain.Auth{User: Username, Pass: Password}.AsMechanism()))
	return cluster
}

// Client returns a client with every right, which is closed when the test ends.
func (c *Cluster) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(slices.Concat(c.clientOptions, options)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}
