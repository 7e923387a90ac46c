//go:build linux

// Package master stands in for "openshift start master". It runs the real kube-apiserver,
// kube-controller-manager and kube-scheduler as master-config.yaml says, and adds OpenShift's part.
package master

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	simulated "github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// load reads the command line and the configuration. listen is the address in --listen, if any.
func load(release string, args []string) (config *simulated.Config, listen string, err error) {
	options, err := getopt.Parse(args, "config= listen= master= loglevel= v= logspec=")
	if err != nil {
		return nil, "", err
	}
	if !options.Has("config") {
		return nil, "", errors.New("config is required for this command")
	}
	address, err := url.Parse(options.Value("listen"))
	if err != nil {
		return nil, "", err
	}
	file, err := filepath.Abs(options.Value("config"))
	if err == nil {
		config, err = simulated.LoadConfig(file, release, os.ReadFile)
	}
	return config, address.Host, err
}

// runReal runs a Kubernetes program until ctx ends. The configuration's arguments win over flags.
func runReal(ctx context.Context, program string, flags map[string]string, arguments map[string][]string) error {
	all := map[string][]string{}
	for name, value := range flags {
		all[name] = []string{value}
	}
	maps.Copy(all, arguments)
	command := exec.CommandContext(ctx, filepath.Join(system.RealDir, program))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, value := range all[name] {
			command.Args = append(command.Args, "--"+name+"="+value)
		}
	}
	// Collecting garbage less often takes a good part off the start, which is all CPU.
	command.Env = append(os.Environ(), "GOGC=300", "NOTIFY_SOCKET=")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return errors.New(program + " ended")
}

// serve answers with the master's certificate until ctx ends. ready is called once it listens.
func serve(ctx context.Context, config *simulated.Config, address string, handler http.Handler, ready func()) error {
	certificate, err := tls.LoadX509KeyPair(config.Resolve(config.ServingInfo.CertFile), config.Resolve(config.ServingInfo.KeyFile))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", address)
	if err != nil {
		return err
	}
	// A load balancer's checks would fill the log with failed handshakes.
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12,
	}}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready()
	return server.ServeTLS(listener, "", "")
}
