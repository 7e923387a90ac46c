package proc

import (
	"strconv"
	"strings"
)

// Signal is a Linux signal number.
type Signal int

// The signals that the lab knows. Each but CONT ends a process that does not handle it.
const (
	HUP  Signal = 1
	INT  Signal = 2
	QUIT Signal = 3
	ABRT Signal = 6
	KILL Signal = 9
	USR1 Signal = 10
	USR2 Signal = 12
	PIPE Signal = 13
	ALRM Signal = 14
	TERM Signal = 15
	CONT Signal = 18
)

var signalNames = map[Signal]string{0: "0", HUP: "HUP", INT: "INT", QUIT: "QUIT", ABRT: "ABRT", KILL: "KILL",
	USR1: "USR1", USR2: "USR2", PIPE: "PIPE", ALRM: "ALRM", TERM: "TERM", CONT: "CONT"}

func (s Signal) String() string { return signalNames[s] }

// ParseSignal reads "TERM", "SIGTERM" or "15".
func ParseSignal(text string) (Signal, bool) {
	text = strings.TrimPrefix(strings.ToUpper(text), "SIG")
	for signal, name := range signalNames {
		if text == name || text == strconv.Itoa(int(signal)) {
			return signal, true
		}
	}
	return 0, false
}

// Handle offers each signal but KILL to handler first. If it returns true, the process lives on.
func (p *Process) Handle(handler func(Signal) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handler = handler
}

// Signal sends a signal. KILL ends the process at once; the others end its
// context and leave it to the program to return.
func (p *Process) Signal(signal Signal) {
	p.mu.Lock()
	handler := p.handler
	p.mu.Unlock()
	if signal == 0 || signal == CONT || (signal != KILL && handler != nil && handler(signal)) {
		return
	}
	p.mu.Lock()
	if p.killedBy == 0 {
		p.killedBy = signal
	}
	p.mu.Unlock()
	if signal == KILL {
		p.exit(128 + int(KILL))
	}
	p.cancel()
}

// SignalTree signals the process and all its descendants.
func (p *Process) SignalTree(signal Signal) {
	for _, other := range p.Group.Processes() {
		for ancestor := other; ancestor != nil; ancestor = ancestor.Parent {
			if ancestor == p {
				other.Signal(signal)
				break
			}
		}
	}
}

// Killed is the status of a process that a signal ended: 128 plus its number.
func (p *Process) Killed() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return 128 + int(p.killedBy)
}

// Abrupt wraps a program that has no signal handlers, so that a signal ends
// its process even while it is blocked reading.
func Abrupt(program Program) Program {
	return func(p *Process) int {
		p.Handle(func(signal Signal) bool {
			p.exit(128 + int(signal))
			return true
		})
		if p.ctx.Err() != nil {
			return p.Killed()
		}
		return program(p)
	}
}

// Daemon is a service that does nothing: it reports ready and waits to be stopped.
func Daemon(p *Process) int {
	p.Ready()
	<-p.ctx.Done()
	return 0
}
