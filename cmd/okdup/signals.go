package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/interrupt"
)

// untilStopped ends when the operator asks for a clean stop, or their terminal goes away.
func untilStopped() context.Context {
	asked, hungUp := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(asked, os.Interrupt, syscall.SIGTERM)
	// nohup ignores hangups, and is obeyed.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hungUp, syscall.SIGHUP)
	}
	watched, outages := interrupt.Watch(context.Background())
	ctx, cancel := context.WithCancel(watched)
	go func() {
		select {
		case <-asked:
		case <-hungUp:
		}
		cancel()
		// A second request ends the process. A second hangup does not: one lost terminal can send several.
		for request := range asked {
			if mayEndAtOnce(outages, os.Stderr) {
				const bySignal = 128
				os.Exit(bySignal + int(request.(syscall.Signal)))
			}
		}
	}()
	return ctx
}

// mayEndAtOnce answers a second interrupt.
func mayEndAtOnce(outages *interrupt.Outages, out io.Writer) bool {
	if hosts := outages.Hosts(); len(hosts) > 0 {
		report.Sayf(out, "\nNot stopping yet: services are down on %s, and okdup is starting them. To leave them down: kill -KILL %d\n", report.Names(hosts), os.Getpid())
		return false
	}
	report.Sayf(out, "\nStopped at once. A command that was running on a host goes on there. To finish the work, run okdup again.\n")
	return true
}

// outliveReader keeps the process alive when its output's reader ends, as tee does on Ctrl-C.
func outliveReader() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}
