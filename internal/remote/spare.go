package remote

import (
	"sync"
	"time"
)

// spareShell holds a shell between two batches that follow each other closely. No root shell is left idle for long.
type spareShell struct {
	mu    sync.Mutex
	shell *shell
	timer *time.Timer
	// starting counts the sessions that are being opened. sshd may have no room for them beside a spare one.
	starting int
}

// keep ends the shell unless it is taken within linger.
func (s *spareShell) keep(sh *shell, linger time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shell != nil || s.starting > 0 {
		sh.dismiss()
		return
	}
	s.shell = sh
	s.timer = time.AfterFunc(linger, s.drop)
}

// take returns nil if there is none.
func (s *spareShell) take() *shell {
	s.mu.Lock()
	defer s.mu.Unlock()
	sh := s.shell
	if sh != nil {
		s.shell = nil
		s.timer.Stop()
	}
	return sh
}

func (s *spareShell) drop() {
	if sh := s.take(); sh != nil {
		sh.dismiss()
	}
}

// makeRoom ends the shell, and keeps no other until done is called.
func (s *spareShell) makeRoom() (done func()) {
	count := func(change int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.starting += change
	}
	count(1)
	s.drop()
	return func() { count(-1) }
}

func (t *sshTransport) keepShell(sh *shell) {
	// Its connection counts as idle meanwhile, and may be closed to make room.
	sh.endLease()
	t.spare.keep(sh, t.pool.timing.linger)
}

func (t *sshTransport) takeShell() *shell {
	sh := t.spare.take()
	if sh == nil {
		return nil
	}
	sh.endLease = t.pool.idle.use(t.link)
	if !sh.alive() {
		sh.abandon()
		return nil
	}
	return sh
}
