package remote

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// This file builds every command line that a host's shell sees.

// marker is a random word that tells our output from that of login banners,
// shell profiles and sudo. No full marker appears in a command line, so an
// error message that repeats the line cannot be taken for one.
type marker string

func (m marker) stdout() string { return string(m) + ":out\n" }
func (m marker) stderr() string { return string(m) + ":err\n" }
func (m marker) prompt() string { return string(m) + "%password" }

const (
	standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// Under sshd, a bash that thinks it is the first reads .bashrc even for
	// a script. SHLVL tells it otherwise.
	cleanEnv    = "env LC_ALL=C SHLVL=2 BASH_ENV= PATH=" + standardPath
	rawTerminal = "stty raw -echo -iexten"
)

// The wrappers are sh scripts that get the marker as $0 and the command as
// their arguments.
const (
	announce = `printf "%s:err\n" "$0" >&2; printf "%s:out\n" "$0"; `

	plainWrapper = announce + `exec ` + cleanEnv + ` "$@"`

	// relayOutput goes on reading when nobody listens any more. Without it, a
	// dropped connection kills a command by SIGPIPE at its next line of output.
	relayOutput = `{ cat; cat >/dev/null; }`

	// lastingWrapper lets a change finish even if the connection does not last.
	lastingWrapper = announce + `PATH=` + standardPath + `; ` + cleanEnv + ` "$@" | ` + relayOutput

	// A terminal has one stream for output, and none for errors.
	announceOnTerminal = rawTerminal + ` || exit; printf "%s:out\n" "$0"; `

	terminalWrapper = announceOnTerminal + `exec ` + cleanEnv + ` "$@" 2>/dev/null`

	// setsid spares the command the hangup when the connection drops.
	lastingTerminalWrapper = `trap "" HUP; PATH=` + standardPath + `; ` + announceOnTerminal + `setsid ` + cleanEnv + ` "$@" 2>/dev/null | ` + relayOutput

	// loginWrapper reports on the login itself, so it leaves the environment alone.
	loginWrapper = announce + `PATH=$PATH:` + standardPath + `; id -u && printf "%s\n" "$SHELL"`

	// sudoWrapper has sudo speak English, since its refusals are told apart by their words.
	sudoWrapper = `PATH=$PATH:` + standardPath + `; LC_ALL=C; export LC_ALL; exec sudo "$@"`
)

// access is what it takes to run a command as root on a host.
type access struct {
	sudo     bool
	password string // for sudo
	terminal bool   // sudo has requiretty
	lasting  bool   // the command has to outlive its connection
	oddShell bool   // the login shell is not known to quote as sh does
}

// commandLine wraps args for the login shell.
func (a access) commandLine(m marker, args []string) string {
	wrapper := plainWrapper
	switch {
	case a.terminal && a.lasting:
		wrapper = lastingTerminalWrapper
	case a.terminal:
		wrapper = terminalWrapper
	case a.lasting:
		wrapper = lastingWrapper
	}
	words := []string{"sh", "-c", wrapper, string(m)}
	words = append(words, args...)
	if a.sudo {
		asking := []string{"-n"}
		if a.password != "" {
			asking = []string{"-S", "-p", strings.ReplaceAll(m.prompt(), "%", "%%")}
		}
		sudo := append([]string{"sh", "-c", sudoWrapper, "sh", "-H"}, asking...)
		words = append(append(sudo, "--"), words...)
	}
	return a.quote(words)
}

// quote makes a line that the login shell turns back into words. With exec,
// the shell's exit traps cannot add to the output.
func (a access) quote(words []string) string {
	line := "exec " + shellescape.QuoteCommand(words)
	if !a.oddShell {
		return line
	}
	// Single quotes do not protect a newline or ! in csh, nor a backslash in
	// fish. Such bytes travel in octal, for sh to decode.
	var encoded strings.Builder
	for _, b := range []byte(line) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\!%`, b) >= 0 {
			fmt.Fprintf(&encoded, `\%03o`, b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return `exec /bin/sh -c 'eval "$(printf "$1")"' sh '` + encoded.String() + `'`
}
