package sshd

import (
	"fmt"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// LoginEnv is root's environment after a login.
func LoginEnv() []string {
	return []string{"PATH=" + proc.DefaultPath, "HOME=/root", "USER=root", "LOGNAME=root", "SHELL=/bin/bash"}
}

// session serves one channel. As with sshd, a command outlives its client unless it has a terminal.
func (s *Server) session(offer ssh.NewChannel) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	var running *proc.Process
	terminal, out := false, &output{}
	defer out.clientLeft()
	for request := range requests {
		var argument struct{ Text string }
		_ = ssh.Unmarshal(request.Payload, &argument) // not every request has one
		// The client is told that the command has started before it can hear of its end.
		var started *proc.Process
		granted := false
		switch {
		case request.Type == "signal" && running != nil:
			if signal, known := proc.ParseSignal(argument.Text); known {
				running.Group.Signal(signal)
			}
		case running != nil:
		case request.Type == "pty-req":
			terminal, granted = true, true
		case request.Type == "exec", request.Type == "shell", request.Type == "subsystem" && argument.Text == "sftp":
			started, err = s.kernel.Start(s.command(channel, out, request.Type, argument.Text, terminal))
			granted = err == nil
		}
		_ = request.Reply(granted, nil) // the loop ends when the client has left
		if started != nil {
			running = started
			go reportExit(channel, out, started)
		}
	}
	if running != nil && terminal {
		running.Group.Signal(proc.HUP)
	}
}

func reportExit(channel ssh.Channel, out *output, p *proc.Process) {
	defer channel.Close()
	status := p.Wait()
	out.flush()
	// A client that has left needs no status.
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
}

func (s *Server) command(channel ssh.Channel, out *output, kind, line string, terminal bool) proc.Spec {
	spec := proc.Spec{
		Env: LoginEnv(), FS: s.kernel.FS.In("/root"), Group: s.kernel.NewGroup(proc.Owner{SSH: true}),
		Stdin: &input{from: channel}, Stdout: stream{out, channel}, Stderr: stream{out, channel.Stderr()},
	}
	switch {
	case kind == "subsystem":
		// Its client waits for each answer.
		spec.Args, spec.Stdout = []string{SFTPServerPath}, channel
	case kind == "exec":
		spec.Args = []string{"bash", "-c", line}
	case !terminal:
		spec.Args = []string{"bash", "-l"}
	default:
		screen := term.NewTerminal(channel, fmt.Sprintf("[root@%s]# ", s.kernel.Hostname))
		spec.Args, spec.Stdin, spec.Stdout, spec.Stderr = []string{"bash", "-li"}, &keyboard{screen: screen}, screen, screen
	}
	return spec
}

// keyboard prompts for a line whenever one is wanted.
type keyboard struct {
	mu     sync.Mutex
	screen *term.Terminal
	rest   string
}

func (k *keyboard) Read(data []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.rest == "" {
		line, err := k.screen.ReadLine()
		if err != nil {
			return 0, err
		}
		k.rest = line + "\n"
	}
	n := copy(data, k.rest)
	k.rest = k.rest[n:]
	return n, nil
}
