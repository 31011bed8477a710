package testkit

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Command is one run of the binary, in an empty folder and with none of the
// machine's HOOKLINE_* variables. It is killed when the test ends.
type Command struct {
	Stdout, Stderr *Log

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Exec runs the binary to its end, and returns its exit code and output.
func Exec(t testing.TB, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	c := Spawn(t, nil, args...)
	code = c.Wait()
	return code, c.Stdout.String(), c.Stderr.String()
}

// Spawn starts the binary, with further NAME=value variables.
func Spawn(t testing.TB, env []string, args ...string) *Command {
	t.Helper()
	return spawn(t, Binary(t), &Log{}, env, args)
}

func spawn(t testing.TB, binary string, stderr *Log, env, args []string) *Command {
	t.Helper()
	c := &Command{Stdout: &Log{}, Stderr: stderr, t: t, cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "HOOKLINE_") })
	c.cmd.Env = slices.Concat(inherited, env)
	c.cmd.Dir = t.TempDir()
	c.cmd.Stdout = c.Stdout
	c.cmd.Stderr = c.Stderr
	Check(t, c.cmd.Start())
	go func() {
		_ = c.cmd.Wait() // The exit code reports any failure.
		close(c.exited)
	}()
	t.Cleanup(c.Kill)
	return c
}

// Dir returns the folder that the command runs in.
func (c *Command) Dir() string { return c.cmd.Dir }

// PID returns the process's id.
func (c *Command) PID() int { return c.cmd.Process.Pid }

// Signal sends the process a signal.
func (c *Command) Signal(signal os.Signal) {
	c.t.Helper()
	Check(c.t, c.cmd.Process.Signal(signal))
}

// Kill ends the process with no chance to tidy up, and waits until it has gone.
func (c *Command) Kill() {
	_ = c.cmd.Process.Kill() // It may have ended already.
	<-c.exited
}

// Exited reports whether the process has ended.
func (c *Command) Exited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, or -1 if a signal ended the process.
func (c *Command) Wait() int {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), 2*Patience)
	defer cancel()
	select {
	case <-c.exited:
	case <-ctx.Done():
		c.t.Fatalf("the command has not ended; it wrote:\n%s%s", c.Stdout, c.Stderr)
	}
	return c.cmd.ProcessState.ExitCode()
}

// Process is the real binary, serving. It has the machine's own clock and
// network, so give it no address but loopback.
type Process struct {
	*Node
	*Command
	binary  string
	options []Option
}

// StartProcess runs `hookline serve`, with the defaults of [Storage.Start].
func (s *Storage) StartProcess(options ...Option) *Process {
	s.t.Helper()
	p := &Process{Node: newNode(s), binary: Binary(s.t)}
	p.Restart(options...)
	return p
}

var readyLine = regexp.MustCompile(`ready.*?(https?://[\w.:\[\]]+).*\n`)

// Restart kills the process if it still runs, and starts another on the same
// data, with further options over its earlier ones.
func (p *Process) Restart(options ...Option) {
	t := p.Node.t
	t.Helper()
	if p.Command != nil {
		p.Kill()
	}
	p.options = append(p.options, options...)
	set := p.Storage.configure(p.options)
	earlier := len(p.Log.String())
	p.Command = spawn(t, p.binary, p.Log, set.env, append([]string{"serve"}, set.flags...))
	Eventually(t, "the server is ready", func() bool {
		if p.Exited() {
			t.Fatalf("the server ended with code %d as it started", p.Wait())
		}
		ready := readyLine.FindStringSubmatch(p.Log.String()[earlier:])
		if ready != nil {
			p.moveTo(ready[1])
		}
		return ready != nil
	})
}
