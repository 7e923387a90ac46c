package lock

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// seat is the lock on one master.
type seat struct {
	*Lock
	master  *remote.Host
	session *remote.Held
	taken   bool
	// heard is when the last heartbeat that the master answered was sent, or 0. It is wall time, since
	// the monotonic clock stands still while a laptop sleeps.
	heard atomic.Int64
}

// leased reports whether the master has answered recently. The margin makes a run stop counting on it well before it drops the lock.
func (s *seat) leased() bool { return time.Since(time.UnixMilli(s.heard.Load())) < s.Silence*2/3 }

// take locks the master, and returns what its lock file said before.
func (s *seat) take(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	session, err := s.master.Hold(ctx, host.Lock(s.Holder.line(), s.Silence))
	if err != nil {
		return "", err
	}
	asked := time.Now()
	cancelClose := context.AfterFunc(ctx, session.Close)
	answer, err := session.Hear()
	verdict, before, _ := strings.Cut(answer, " ")
	stillOpen := cancelClose()
	if stillOpen && verdict == "held" {
		s.session = session
		if s.taken && !s.resumable(before) {
			s.leave()
			return before, s.Err()
		}
		s.taken = true
		s.heard.Store(asked.UnixMilli())
		return before, nil
	}
	session.Close()
	if verdict == "busy" {
		return before, &BusyError{Master: s.master.Name(), Holder: parseHolder(before)}
	}
	return "", errors.Join(err, ctx.Err())
}

// resumable decides, from what the file said, whether anybody else can have had the cluster since
// this seat was left. If so the lock is lost.
func (s *seat) resumable(before string) bool {
	other := parseHolder(before)
	switch {
	case before == "broken "+s.Holder.line():
		s.lose(errors.New("somebody ran 'okdup unlock'"))
	case before != "" && other.ID != s.Holder.ID && !s.held():
		s.lose(fmt.Errorf("while %s was out of reach, it was taken by %s", s.master.Name(), other))
	}
	return s.Err() == nil
}

// keep sends heartbeats, and takes the seat again after a lost connection or a reboot.
func (s *seat) keep(ctx context.Context) {
	const firstPause, longestPause = 20 * time.Millisecond, 3 * time.Second
	for wait := firstPause; ; wait = min(2*wait, longestPause) {
		if s.session != nil {
			s.beat(ctx)
			s.leave()
			wait = firstPause
		}
		if !pause(ctx, wait) {
			return
		}
		before, err := s.take(ctx)
		if _, busy := errors.AsType[*BusyError](err); busy {
			s.resumable(before)
		}
	}
}

// beat exchanges heartbeats with the master until the session ends.
func (s *seat) beat(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := s.session
	context.AfterFunc(ctx, session.Close)
	go func() {
		defer cancel()
		for pause(ctx, s.Silence/9) && s.leased() {
			if session.Say(strconv.FormatInt(time.Now().UnixMilli(), 10)) != nil {
				return
			}
		}
	}()
	for {
		echo, err := session.Hear()
		sent, garbled := strconv.ParseInt(echo, 10, 64)
		if err != nil || garbled != nil {
			return
		}
		s.heard.Store(sent)
	}
}

func (s *seat) leave() {
	s.heard.Store(0)
	if s.session != nil {
		s.session.Close()
		s.session = nil
	}
}
