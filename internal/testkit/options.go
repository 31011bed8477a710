package testkit

import (
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/server"
)

// AdminKey is the admin key of every server, unless a test sets another.
const AdminKey = "admin-key-for-tests"

// Option changes how a server starts.
type Option func(*setup)

type setup struct {
	flags, without, env []string
	yaml                string
	adjust              []func(*server.Options)
}

// Flags adds settings, each as --name=value. One replaces any earlier one of
// its name, the defaults included.
func Flags(flags ...string) Option { return func(s *setup) { s.flags = append(s.flags, flags...) } }

// Without leaves out settings, such as the defaults "--admin-key" and "--allow-networks".
func Without(names ...string) Option {
	return func(s *setup) { s.without = append(s.without, names...) }
}

// YAML gives the server a configuration file.
func YAML(text string) Option { return func(s *setup) { s.yaml = text } }

// Env adds NAME=value variables to a process. An in-process server reads none.
func Env(variables ...string) Option { return func(s *setup) { s.env = append(s.env, variables...) } }

// With adjusts an in-process server's surroundings: its clock, resolver or dialer.
func With(adjust func(*server.Options)) Option {
	return func(s *setup) { s.adjust = append(s.adjust, adjust) }
}

// configure applies options over the defaults.
func (s *Storage) configure(options []Option) setup {
	set := setup{flags: append(s.Flags(), "--listen=127.0.0.1:0", "--admin-key="+AdminKey, "--allow-networks=127.0.0.0/8,::1/128")}
	for _, option := range options {
		option(&set)
	}
	if set.yaml != "" {
		set.flags = append(set.flags, "--config="+WriteFile(s.t, "hookline.yaml", set.yaml))
	}
	var flags []string
	for _, flag := range slices.Backward(set.flags) {
		if name, _, _ := strings.Cut(flag, "="); !slices.Contains(set.without, name) {
			flags = append(flags, flag)
			set.without = append(set.without, name)
		}
	}
	slices.Reverse(flags)
	set.flags = flags
	return set
}

// Memory sets how much memory an in-process server believes it has.
func Memory(bytes int64) Option {
	return With(func(o *server.Options) { o.Memory = bytes })
}

// RealPasswordHashes has an in-process server spend as long on a password as a process does.
var RealPasswordHashes = With(func(o *server.Options) { o.WeakPasswordHashes = false })

// OneAttempt makes a delivery fail for good at its first failure.
var OneAttempt = YAML("default_profile: once\nprofiles:\n  once: {extends: timestamped, retry: {schedule: []}}")
