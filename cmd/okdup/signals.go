package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilStopped ends when the operator asks for a clean stop, or their terminal goes away.
func untilStopped() context.Context {
	asked, hungUp := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(asked, os.Interrupt, syscall.SIGTERM)
	// nohup ignores hangups, and is obeyed.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hungUp, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		select {
		case <-asked:
		case <-hungUp:
		}
		// A second request ends the process. A second hangup does not: one lost terminal can send several.
		signal.Stop(asked)
		cancel()
	}()
	return ctx
}

// outliveReader keeps the process alive when its output's reader ends, as tee does on Ctrl-C.
func outliveReader() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}
