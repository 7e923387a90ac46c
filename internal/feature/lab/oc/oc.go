// Package oc is the part of OpenShift's command-line client that an upgrade,
// its pods' scripts and a person looking around use. It reaches the API only
// over HTTP, and refuses any command or flag that it does not have.
package oc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// Files is the file system that oc sees. A missing file is fs.ErrNotExist.
type Files interface {
	ReadFile(path string) ([]byte, error)
	WriteFile(path string, data []byte, mode fs.FileMode) error
	ReadDir(path string) ([]string, error) // fails on anything but a directory
}

// Process is everything that one run of oc has.
type Process struct {
	Args           []string // without the program's name
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Files          Files
	Dial           func(ctx context.Context, network, address string) (net.Conn, error)
	Release        string // "3.9", "3.10" or "3.11"
}

// A command declares its flags and returns the function that runs it.
type command func(*session, *pflag.FlagSet) func(args []string) error

var commands = map[string]command{
	"version":                             version,
	"whoami":                              whoami,
	"get":                                 get,
	"create":                              create,
	"apply":                               apply,
	"replace":                             replace,
	"delete":                              remove,
	"label":                               metadataEditor("labels", "labeled"),
	"annotate":                            metadataEditor("annotations", "annotated"),
	"exec":                                execute,
	"extract":                             extract,
	"config view":                         viewConfig,
	"config current-context":              currentContext,
	"config use-context":                  useContext,
	"config set-context":                  setContext,
	"config set-cluster":                  setCluster,
	"config set-credentials":              setCredentials,
	"serviceaccounts create-kubeconfig":   createKubeconfig,
	"sa create-kubeconfig":                createKubeconfig,
	"adm migrate storage":                 migrateStorage,
	"adm migrate legacy-hpa":              migrateAutoscalers,
	"adm policy reconcile-sccs":           reconcileSCCs,
	"adm policy add-scc-to-user":          addSCCToUser,
	"adm policy add-cluster-role-to-user": addClusterRoleToUser,
	"rollout latest":                      rolloutLatest,
	"adm certificate approve":             decideCertificates("Approved", "approved"),
	"adm certificate deny":                decideCertificates("Denied", "denied"),
}

// errReported ends a command whose failures are already on the screen.
var errReported = errors.New("reported")

// Run runs oc and returns its exit status.
func Run(ctx context.Context, process Process) int {
	s := &session{Process: process, ctx: ctx}
	defer s.close()
	if err := s.run(); err != nil {
		s.report(err)
		return 1
	}
	return 0
}

func (s *session) run() error {
	global := s.globalFlags()
	name, args, err := findCommand(global, s.Args)
	if err != nil {
		return err
	}
	flags := pflag.NewFlagSet("oc "+name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	run := commands[name](s, flags)
	// A command's own flag hides a global one of the same name.
	flags.AddFlagSet(global)
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		s.printf("Options of oc %s:\n%s", name, flags.FlagUsages())
		return nil
	} else if err != nil {
		return err
	}
	return run(flags.Args())
}

// findCommand takes the command's words out of args. Global flags may come before and between them.
func findCommand(global *pflag.FlagSet, args []string) (name string, rest []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if strings.HasPrefix(arg, "-") {
			rest = append(rest, arg)
			if takesValue := arg == "-n" || strings.HasPrefix(arg, "--") && global.Lookup(arg[2:]) != nil; takesValue && i+1 < len(args) {
				i++
				rest = append(rest, args[i])
			}
			continue
		}
		parent := name
		if name = strings.TrimSpace(name + " " + arg); commands[name] != nil {
			return name, append(rest, args[i+1:]...), nil
		}
		if len(commandsUnder(name+" ")) == 0 {
			return "", nil, fmt.Errorf("unknown command %q for %q", arg, strings.TrimSpace("oc "+parent))
		}
	}
	return "", nil, fmt.Errorf("a command is needed; the lab's oc has: %s", strings.Join(commandsUnder(name), ", "))
}

func commandsUnder(prefix string) []string {
	var names []string
	for name := range commands {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *session) report(err error) {
	var status *api.StatusError
	switch {
	case errors.Is(err, errReported):
	case errors.As(err, &status) && status.Reason == "Unauthorized":
		fmt.Fprintln(s.Stderr, "error: You must be logged in to the server (Unauthorized)")
	case status != nil && status.Reason != "":
		fmt.Fprintf(s.Stderr, "Error from server (%s): %v\n", status.Reason, err)
	case status != nil:
		fmt.Fprintf(s.Stderr, "Error from server: %v\n", err)
	default:
		fmt.Fprintf(s.Stderr, "error: %v\n", err)
	}
}

// forEach goes on after a failure, as oc does, and fails at the end.
func forEach[T any](s *session, items []T, do func(T) error) error {
	var result error
	for _, item := range items {
		if err := do(item); err != nil {
			s.report(err)
			result = errReported
		}
	}
	return result
}

func (s *session) printf(format string, args ...any) { fmt.Fprintf(s.Stdout, format, args...) }

func wantArguments(args []string, count int) error {
	if len(args) != count {
		return fmt.Errorf("expected %d arguments, got %d: %q", count, len(args), args)
	}
	return nil
}
