package remote

import (
	"bufio"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// FuzzQuote has a real shell read back both forms of quoting.
func FuzzQuote(f *testing.F) {
	for _, seed := range []string{"", "-n", "a'b\"c\\", "$(x) `y` ${z} ~ * {a,b} #", "!1\n\n", "%s\\047\x01\x7f\xffé", "\\\n1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if strings.Contains(word, "\x00") || len(word) > 4096 {
			t.Skip()
		}
		for _, a := range []access{{}, {oddShell: true}} {
			got, err := exec.Command("/bin/sh", "-c", a.quote([]string{"printf", "<%s>", word})).Output()
			if err != nil || string(got) != "<"+word+">" {
				t.Errorf("%q came back as %q (%v)", word, got, err)
			}
		}
	})
}

func TestLastHop(t *testing.T) {
	for list, want := range map[string][]string{
		"bastion":                  {"bastion"},
		"a,b,me@corp@c:2222":       {"c", "-J", "a,b", "-l", "me@corp", "-p", "2222"},
		"ssh://me@[2001:db8::1]:2": {"2001:db8::1", "-l", "me", "-p", "2"},
		"[10.0.0.1]":               {"10.0.0.1"},
	} {
		r, err := lastHop(list)
		if got := append([]string{r.alias}, r.args...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", list, got, err)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("-o\x00ProxyJump=a,b@[::1]:22\x00-vp22", "Host n*\n Port 22\n IdentityFile \"~/a b\"\n")
	f.Add("-J\x00@", "Host\nMatch all\n ProxyCommand=")
	f.Fuzz(func(t *testing.T, args, config string) {
		k, _, err := parseArgs(strings.Split(args, "\x00"))
		if err != nil || strings.Contains(strings.ToLower(config), "include") || readConfig(k, []byte(config), "node1") != nil {
			return
		}
		s, err := newSettings("node1", "/home", k)
		if err != nil {
			return
		}
		if strings.ContainsAny(s.hostname+s.user+s.port, " ;$`'\"\n") {
			t.Errorf("%q@%q is not safe in a ProxyCommand", s.user, s.address())
		}
		if r, err := lastHop(s.proxyJump); err == nil && r.alias == "" {
			t.Errorf("%q gave a hop with no host", s.proxyJump)
		}
	})
}

func FuzzKnownHosts(f *testing.F) {
	const good = "[node1]:2222 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	f.Add("@revoked\n|1|x\n[ a b\n@x * y z")
	f.Fuzz(func(t *testing.T, damage string) {
		known := parseKnownHosts("f", []byte(damage+"\n"+good), "[node1]:2222")
		if len(known) == 0 || known[len(known)-1].line != strings.Count(damage, "\n")+2 {
			t.Errorf("the good line was lost after %q", damage)
		}
	})
}

// FuzzFraming checks that output survives any noise before it, and that a cut
// reply is never taken for a whole one with another exit code.
func FuzzFraming(f *testing.F) {
	f.Add("okdup-X:ou", "\x00\r\nokdup-X:", uint8(40))
	f.Fuzz(func(t *testing.T, noise, output string, cut uint8) {
		m := marker("okdup-XYZ")
		if strings.Contains(noise+output, string(m)) {
			t.Skip()
		}
		r := strings.NewReader(noise + m.stdout() + output)
		_, found := skipTo(r, m.stdout(), m.prompt(), nil)
		if rest, _ := io.ReadAll(r); !found || string(rest) != output {
			t.Errorf("got %q, want %q", rest, output)
		}
		whole := output + string(m) + "\n127 oops 0" + string(m) + "\n"
		for length := max(0, len(whole)-int(cut)); length <= len(whole); length++ {
			got, err := readReply(bufio.NewReaderSize(strings.NewReader(whole[:length]), 16), string(m))
			intact := got.code == 127 && string(got.Stdout) == output && string(got.Stderr) == "oops 0"
			if (err == nil) != (length == len(whole)) || err == nil && !intact {
				t.Errorf("%q gave %+v, %v", whole[:length], got, err)
			}
		}
	})
}
