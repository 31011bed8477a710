package deploy

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/localtls"
	"github.com/hookline/hookline/resource"
)

const expiryMetric = "hookline_certificate_expiry_timestamp_seconds"

func awaitMetric(t *testing.T, node *testkit.Node, name string, value float64) {
	t.Helper()
	line := fmt.Sprintf("\n%s %v\n", name, value)
	testkit.Eventually(t, "the metrics hold "+line, func() bool {
		return strings.Contains(node.Call(http.MethodGet, "/metrics", "").Body, line)
	})
}

// plainStatus makes a request without TLS.
func plainStatus(t *testing.T, address, path string) int {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: testkit.Patience}
	response, err := client.Get("http://" + address + path)
	testkit.Check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestEverythingWorksOverHTTPS(t *testing.T) {
	t.Parallel()
	https, authority := testkit.HTTPS(t)
	s := testkit.SQLite(t).Start(https)
	silent := testkit.Must(net.Dial("tcp", s.Address()))(t) // It must hold up neither other connections nor the stop.
	t.Cleanup(func() { silent.Close() })

	s.Workspace("acme", "")
	s.Endpoint("acme", testkit.NewReceiver(t).URL)
	s.Publish("acme", "large", `"`+strings.Repeat("x", 900<<10)+`"`) // This is several times a stream's buffer.
	s.WaitDeliveries("acme", resource.Delivered, 1)

	testkit.Must(s.Client.PutMember(t.Context(), "acme", "m", resource.MemberInput{Email: new("m@acme.example")}))(t)
	link := s.Call(http.MethodPost, "/v1/workspaces/acme/portal-links", `{"member":"m"}`, "Origin", s.URL)
	testkit.Equal(t, "the link begins with the server's URL: "+link.Body, strings.Contains(link.Body, `"`+s.URL+"/"), true)
	entered := s.Call(http.MethodPost, "/sign-in/operator", "admin_key="+testkit.AdminKey, "Content-Type", "application/x-www-form-urlencoded")
	testkit.Equal(t, "the cookie is Secure", testkit.Must(http.ParseSetCookie(entered.Header.Get("Set-Cookie")))(t).Secure, true)

	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/metrics": 400, "/sign-in": 400, "/peer/../docs": 400} {
		testkit.Equal(t, "without TLS, "+path, plainStatus(t, s.Address(), path), want)
	}

	key := "--key=" + testkit.AdminKey
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"workspaces", key, "--url=" + s.URL, "--ca-file=" + authority}, 0, "acme"},
		{[]string{"workspaces", key, "--url=" + s.URL}, 1, "--ca-file"},
		{[]string{"workspaces", key, "--url=http://" + s.Address()}, 3, "use https://"},
		{[]string{"health", "--listen=" + s.Address()}, 0, "is ready"},
		{[]string{"config", "check", "--tls-cert=" + authority, "--tls-key=" + authority}, 2, "--tls-key: the file holds no private key"},
	} {
		if code, stdout, stderr := testkit.Exec(t, c.args...); code != c.code || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%s ended with %d, want %d and %q:\n%s%s", c.args, code, c.code, c.says, stdout, stderr)
		}
	}
	testkit.Equal(t, "a failed handshake is warned of", s.Log.Contains(`"WARN","msg":"http:`), false)
}

func TestNodesLinkWithAndWithoutHTTPS(t *testing.T) {
	t.Parallel()
	https, _ := testkit.HTTPS(t)
	db := testkit.Postgres(t)
	for _, node := range []*testkit.Server{db.Start(https), db.Start(https), db.Start()} {
		awaitMetric(t, node.Node, "hookline_nodes", 3)
		awaitMetric(t, node.Node, "hookline_peers_unreachable", 0)
	}
}

func TestHTTP2IsOfferedWhileThereIsMemoryForIt(t *testing.T) {
	t.Parallel()
	https, authority := testkit.HTTPS(t)
	s := testkit.SQLite(t).Start(https, testkit.Memory(64<<20))
	config := localtls.Trusting(testkit.Must(os.ReadFile(authority))(t))
	config.NextProtos = []string{"h2", "http/1.1"}
	var conns []*tls.Conn
	connect := func() string {
		conn := testkit.Must(tls.Dial("tcp", s.Address(), config))(t)
		t.Cleanup(func() { conn.Close() })
		conns = append(conns, conn)
		return conn.ConnectionState().NegotiatedProtocol
	}
	testkit.Equal(t, "the protocols", []string{connect(), connect(), connect()}, []string{"h2", "h2", "http/1.1"})
	conns[0].Close()
	testkit.Eventually(t, "a closed connection gives back its place", func() bool { return connect() == "h2" })
}

func TestARefusedUploadLeavesItsHTTP2ConnectionOpen(t *testing.T) {
	t.Parallel()
	https, authority := testkit.HTTPS(t)
	s := testkit.SQLite(t).Start(https)
	s.Workspace("acme", "")
	transport := &http.Transport{TLSClientConfig: localtls.Trusting(testkit.Must(os.ReadFile(authority))(t)), ForceAttemptHTTP2: true}
	conn := testkit.Must(transport.NewClientConn(t.Context(), "https", s.Address()))(t)
	defer conn.Close()
	for _, c := range []struct{ size, status int }{{3 << 20, 413}, {500 << 10, 202}} {
		event := strings.NewReader(`{"type":"a","data":"` + strings.Repeat("x", c.size) + `"}`)
		request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/workspaces/acme/events", event))(t)
		request.Header.Set("Authorization", "Bearer "+testkit.AdminKey)
		response, err := conn.RoundTrip(request)
		testkit.Check(t, err)
		response.Body.Close()
		testkit.Equal(t, "the protocol and the status", []int{response.ProtoMajor, response.StatusCode}, []int{2, c.status})
	}
}

// Kubernetes writes a new folder, and then renames a link to it over the one that the files' own links go through.
func TestCertificateFollowsAKubernetesVolume(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("making a link takes a privilege")
	}
	volume := t.TempDir()
	at := func(name string) string { return filepath.Join(volume, name) }
	project := func(expiry time.Time) *tls.Config {
		certificate, key, err := localtls.Until(expiry)
		testkit.Check(t, err)
		folder := filepath.Dir(testkit.WriteFile(t, "tls.crt", string(certificate)))
		testkit.Check(t, os.WriteFile(filepath.Join(folder, "tls.key"), key, 0o600))
		testkit.Check(t, os.Symlink(folder, at("..data_tmp")))
		testkit.Check(t, os.Rename(at("..data_tmp"), at("..data")))
		return localtls.Trusting(certificate)
	}
	project(time.Now().Add(time.Hour))
	for _, name := range []string{"tls.crt", "tls.key"} {
		testkit.Check(t, os.Symlink("..data/"+name, at(name)))
	}
	s := testkit.SQLite(t).Start(testkit.Flags("--tls-cert="+at("tls.crt"), "--tls-key="+at("tls.key")))

	expiry := time.Now().Add(2 * time.Hour)
	trustingTheNew := project(expiry)
	awaitMetric(t, s.Node, expiryMetric, float64(expiry.Unix()))
	testkit.Must(tls.Dial("tcp", s.Address(), trustingTheNew))(t).Close()
}
