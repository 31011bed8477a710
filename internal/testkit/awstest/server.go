// Package awstest runs moto, which imitates AWS, and MinIO, which is a real S3 service and verifies signatures.
// Each starts on loopback when a test first asks for it, is shared by the whole test binary, and ends with it.
package awstest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/testkit/skip"
)

// These are the region and the access key of both servers.
const (
	Region          = "us-east-1"
	AccessKeyID     = "hookline-tests"
	SecretAccessKey = "aws-secret/for+tests"
)

const startLimit = 3 * time.Minute

// supervisor runs a program until its own input ends, which it does when the test binary exits or is killed.
const supervisor = `
trap '' INT
"$@" & server=$!
read -r _
kill -KILL $server
wait
rm -rf "$HOME"`

// Server is a running moto or MinIO.
type Server struct {
	URL    string
	Client awsapi.Client

	lifeline *os.File // The server ends when this is closed.
}

var (
	moto = sync.OnceValues(func() (*Server, error) {
		return start("/moto-api/", func(port string) []string { return []string{"moto_server", "-H", "127.0.0.1", "-p", port} })
	})
	minio = sync.OnceValues(func() (*Server, error) {
		return start("/minio/health/cluster", func(port string) []string {
			return []string{"minio", "server", "--quiet", "--address", "127.0.0.1:" + port, "data"}
		})
	})
)

// Moto returns the server for SQS, Kinesis, EventBridge and STS. Without the program, it ends the test.
func Moto(t testing.TB) *Server {
	t.Helper()
	return need(t, "moto_server", moto)
}

// MinIO returns the server for S3. Without the program, it ends the test.
func MinIO(t testing.TB) *Server {
	t.Helper()
	return need(t, "minio", minio)
}

func need(t testing.TB, program string, shared func() (*Server, error)) *Server {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		skip.OutsideCI(t, "this test needs %s, which conda-forge has: %v", program, err)
	}
	server, err := shared()
	if err != nil {
		t.Fatalf("start %s: %v", program, err)
	}
	return server
}

func start(healthPath string, arguments func(port string) []string) (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "awstest")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()

	command := exec.Command("sh", append([]string{"-c", supervisor, "sh"}, arguments(port)...)...)
	command.Dir = dir
	command.Env = environment(dir)
	command.Stdin = input
	command.Stdout = log
	command.Stderr = log
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &Server{URL: "http://127.0.0.1:" + port, lifeline: lifeline}
	s.Client = awsapi.Client{
		Transport:   &http.Transport{DisableKeepAlives: true},
		Credentials: awsapi.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey},
		Region:      Region,
		Endpoint:    s.URL,
	}
	for deadline := time.Now().Add(startLimit); !s.responds(healthPath); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("it is not ready after %s; it wrote:\n%s", startLimit, output)
		}
	}
	return s, nil
}

// environment keeps both programs from the machine's own credentials, from metadata services and from their makers.
func environment(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"AWS_ACCESS_KEY_ID=" + AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + SecretAccessKey,
		"AWS_EC2_METADATA_DISABLED=true",
		"MINIO_ROOT_USER=" + AccessKeyID,
		"MINIO_ROOT_PASSWORD=" + SecretAccessKey,
		"MINIO_BROWSER=off",
		"MINIO_UPDATE=off",
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

func (s *Server) responds(path string) bool {
	resp, err := (&http.Client{Transport: s.Client.Transport, Timeout: startLimit}).Get(s.URL + path)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}
