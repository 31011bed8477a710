package kafka

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var mechanisms = map[string]func(username, password string) sasl.Mechanism{
	"PLAIN": func(username, password string) sasl.Mechanism {
		return plain.Auth{User: username, Pass: password}.AsMechanism()
	},
	"SCRAM-SHA-256": func(username, password string) sasl.Mechanism {
		return boundedSCRAM{scram.Auth{User: username, Pass: password}.AsSha256Mechanism()}
	},
	"SCRAM-SHA-512": func(username, password string) sasl.Mechanism {
		return boundedSCRAM{scram.Auth{User: username, Pass: password}.AsSha512Mechanism()}
	},
}

// loginWatch notices a broker that refuses credentials by hanging up, which the library reports like any other hang-up.
type loginWatch struct{ hungUp atomic.Bool }

// OnBrokerRead implements [kgo.HookBrokerRead].
func (w *loginWatch) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.SASLAuthenticate.Int16() {
		w.hungUp.Store(errors.Is(err, io.EOF))
	}
}

func (w *loginWatch) explain(err error) error {
	if errors.Is(err, io.EOF) && w.hungUp.Load() {
		return kerr.SaslAuthenticationFailed
	}
	return err
}

// maxIterations is Kafka's own limit. Under the library's, a broker could take a second of processor time for each login.
const maxIterations = 16384

var errCostlyLogin = errors.New("the broker asks for over 16,384 SCRAM iterations: make the user's credentials with fewer")

type boundedSCRAM struct{ sasl.Mechanism }

func (m boundedSCRAM) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	session, first, err := m.Mechanism.Authenticate(ctx, host)
	return boundedSession{session}, first, err
}

type boundedSession struct{ sasl.Session }

func (s boundedSession) Challenge(challenge []byte) (bool, []byte, error) {
	for attribute := range strings.SplitSeq(string(challenge), ",") {
		if text, ok := strings.CutPrefix(attribute, "i="); ok {
			if iterations, _ := strconv.Atoi(text); iterations > maxIterations {
				return false, nil, errCostlyLogin
			}
		}
	}
	return s.Session.Challenge(challenge)
}
