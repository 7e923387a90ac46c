//go:build linux

package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/term"
)

func TestTerminal(t *testing.T) {
	t.Parallel()
	master, slave, err := openTerminal()
	must(t, err)
	defer master.Close()
	defer slave.Close()
	prompter := terminal{device: slave.Name()}
	before, err := term.GetState(int(slave.Fd()))
	must(t, err)
	var shown lockedBuffer
	screen := bufio.NewReader(io.TeeReader(master, &shown))
	at := func(prompt string) { skipTo(screen, prompt, "\x00", nil) }

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for _, turn := range [][2]string{{"Password: ", "hunter2\r"}, {"(yes/no) ", "maybe\r"}, {"yes or no: ", "yes\r"}, {"Again: ", "\x03"}} {
			at(turn[0])
			_, _ = io.WriteString(master, turn[1])
		}
		at("Last: ")
		cancel()
	}()
	if secret, err := prompter.Secret(ctx, "Password: "); secret != "hunter2" || err != nil {
		t.Errorf("got %q, %v", secret, err)
	}
	if yes, err := prompter.Confirm(ctx, "A new host.\nTrust it?"); !yes || err != nil {
		t.Errorf("got %v, %v", yes, err)
	}
	for _, prompt := range []string{"Again: ", "Last: "} {
		if _, err := prompter.Secret(ctx, prompt); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", prompt, err)
		}
	}
	if text := shown.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, "A new host.\r\n") {
		t.Errorf("the screen shows %q", text)
	}
	if after, _ := term.GetState(int(slave.Fd())); !reflect.DeepEqual(before, after) {
		t.Error("the terminal was not restored")
	}
}
