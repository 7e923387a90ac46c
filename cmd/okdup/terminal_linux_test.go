package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// smallTerminal is one of 80 by 24. What is written to it can be read from its screen, until it is closed.
func smallTerminal(t *testing.T) (terminal, screen *os.File) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("NO_COLOR", "1")
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { screen.Close() })
	must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: 80, Row: 24}))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { terminal.Close() })
	return terminal, screen
}

func TestTextFitsASmallTerminal(t *testing.T) {
	for _, line := range []string{"plan --offline -i testdata/clusters/add-ons.ini", "lab faults", "explain plan", "explain nothing", "verify -i nowhere/" + strings.Repeat("deep/", 12)} {
		terminal, screen := smallTerminal(t)
		go func() {
			run(t.Context(), strings.Fields(line), strings.NewReader(""), terminal, terminal)
			terminal.Close()
		}()
		shown, _ := io.ReadAll(screen) // a closed terminal ends the reading with an error
		if len(shown) == 0 {
			t.Errorf("%s shows nothing", line)
		}
		for row := range strings.SplitSeq(string(shown), "\r\n") {
			if len(row) > 80 && !strings.HasPrefix(row, "  ssh -F ") {
				t.Errorf("%s has a line of %d columns: %s", line, len(row), row)
			}
		}
	}
}

func TestTheManualOnATerminalSaysHowToReadIt(t *testing.T) {
	terminal, screen := smallTerminal(t)
	go func() {
		run(t.Context(), []string{"manual"}, strings.NewReader(""), terminal, terminal)
		terminal.Close()
	}()
	shown, _ := io.ReadAll(screen) // a closed terminal ends the reading with an error
	if !strings.HasSuffix(string(shown), "okdup manual | man -l -\r\n") {
		t.Errorf("the manual ends without advice:\n%s", shown)
	}
}

func TestALongLogDoesNotHideWhyARunStopped(t *testing.T) {
	terminal, _ := smallTerminal(t)
	style := report.StyleOf(terminal)
	outcome := &upgrade.Outcome{}
	outcome.Aftermath.Nodes = []string{"n1"}
	const next = "To go on from here: okdup apply\n"
	stopped := func(logLines int) string {
		return lastWords(style, outcome, errors.New("start-node failed"+strings.Repeat("\nlog", logLines)), next)
	}
	if text := stopped(30); !strings.HasSuffix(text, "log\n\nDOWN: the node, on n1\nStopped: start-node failed\n"+next) {
		t.Errorf("with a long log:\n%s", text)
	}
	if text := stopped(3); strings.Count(text, "Stopped:") != 1 {
		t.Errorf("with a short log:\n%s", text)
	}
}
