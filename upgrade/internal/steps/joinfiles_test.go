package steps

import (
	"slices"
	"strings"
	"testing"
)

func TestWithOpenPorts(t *testing.T) {
	const (
		chain = ":OS_FIREWALL_ALLOW - [0:0]\n"
		jump  = "-A INPUT -j OS_FIREWALL_ALLOW\n"
		open  = "-A OS_FIREWALL_ALLOW -p udp -m state --state NEW -m udp --dport 9000:10000 -j ACCEPT\n"
		own   = "-A INPUT -p tcp --dport 22 -j ACCEPT\n"
		drop  = "-A INPUT -j DROP\n"
		nat   = "*nat\n-A INPUT -j DROP\nCOMMIT\n"
	)
	for name, c := range map[string]struct{ rules, want string }{
		"before the rule that refuses the rest": {"*filter\n" + own + drop + "COMMIT\n", "*filter\n" + chain + own + jump + drop + open + "COMMIT\n"},
		"in the filter table alone":             {nat + "*filter\nCOMMIT\n", nat + "*filter\n" + chain + jump + open + "COMMIT\n"},
		"without that table":                    {nat, nat + "*filter\n" + chain + jump + open + "COMMIT\n"},
		"with blanks after a line":              {"*filter \n" + drop + "COMMIT \n", "*filter\n" + chain + jump + drop + open + "COMMIT\n"},
	} {
		if got := withOpenPorts(c.rules, []string{"9000-10000/udp"}); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

func FuzzWithOpenPorts(f *testing.F) {
	f.Add(stockRules)
	f.Fuzz(func(t *testing.T, rules string) {
		once := withOpenPorts(rules, nodePorts)
		if twice := withOpenPorts(once, nodePorts); twice != once {
			t.Errorf("a second edit makes %q of %q", twice, once)
		}
		for line := range strings.Lines(rules) {
			if !strings.Contains(once, strings.TrimSpace(line)) {
				t.Errorf("%q is lost", line)
			}
		}
	})
}

func TestPointedAtDNSMasq(t *testing.T) {
	got := pointedAtDNSMasq("; by DHCP\nsearch a.test b.test\nnameserver 10.0.0.2\nnameserver 10.0.0.3\noptions ndots:2", "10.0.0.9")
	if want := dispatcherMark + "\n; by DHCP\noptions ndots:2\nsearch cluster.local a.test b.test\nnameserver 10.0.0.9\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
}

func FuzzPointedAtDNSMasq(f *testing.F) {
	f.Add("search a.test\nnameserver 10.0.0.2\n")
	f.Fuzz(func(t *testing.T, content string) {
		once := pointedAtDNSMasq(content, "10.0.0.9")
		if twice := pointedAtDNSMasq(once, "10.0.0.9"); twice != once {
			t.Errorf("a second edit makes %q of %q", twice, once)
		}
	})
}

func TestOnlySwapEntriesAreFound(t *testing.T) {
	const fstab = "/dev/a / xfs defaults 0 0\n#/dev/b swap swap defaults 0 0\n UUID=c\tnone\tswap\tsw 0 0\n/dev/swap /swap xfs defaults 0 0\n"
	if got := swapEntry.FindAllString(fstab, -1); !slices.Equal(got, []string{" UUID=c\tnone\tswap\t"}) {
		t.Errorf("got %q", got)
	}
}
