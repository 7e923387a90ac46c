package secret

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

// In each, %s stands for the secret.
var carriers = []string{
	"AWS_SECRET_ACCESS_KEY=%s",
	"ansible_become_pass = %s",
	"  bindPassword: %s",
	`{"clientSecret":%s`,
	"    client-key-data: %s",
	"Authorization: %s",
	"oc login --token %s",
	"HTTP_PROXY=http://me:%s@proxy.example:3128",
	"HTTP_PROXY=http://me@corp.example:%s@proxy.example:3128/",
	"https_proxy=me:%s@proxy.example:3128",
	"sshpass -p %s ssh bastion",
	"docker login -u bob -p %s registry.example",
	"bindPassword:\n  %s\nurl: ldap://ldap.example",
	"+ secret: |\n+   %s\n\n+   %[1]s\n  kind: Config",
	"token:\n- %s\nv:\n- '2'",
}

var harmless = []string{
	"OPTIONS=--loglevel=2 --master=https://master.example:8443",
	"image: registry.example:5000/node:v3.10@sha256:0123",
	"url: https://registry.example:5000/node@sha256:0123",
	"ETCD_INITIAL_CLUSTER=a=https://[fd00::1]:2380,b=https://b.example:2380",
	"see https://a.example:8443, or write to ops@example.com",
	"keyFile: master.server.key\ntermination: passthrough",
	"oc adm policy add-role-to-user view --user=system:admin",
	"journalctl -u origin-node: exit 1",
	"curl -u bob https://a.example:8443/",
	"PASSWORD=\n  NEXT=shown",
}

func TestMaskHidesOnlyTheSecret(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[a-z][a-z0-9!#$%&*=?@^]{0,12}Z`).Draw(t, "password")
		for _, carrier := range carriers {
			if got, want := Mask(fmt.Sprintf(carrier, password)), fmt.Sprintf(carrier, hidden); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
	for _, text := range harmless {
		if got := Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestMaskHidesPrivateKeys(t *testing.T) {
	const begin, end = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
	for _, lineEnd := range []string{"\n", "\r\n", `\n`} {
		got := Mask("before " + strings.Join([]string{begin, "body", "body", end}, lineEnd) + "\nafter")
		if strings.Contains(got, "body") || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, "\nafter") {
			t.Errorf("got %q", got)
		}
	}
}

func TestMaskHidesALoginThatIsAFlagsValue(t *testing.T) {
	for _, carrier := range []string{
		"-ExecStartPost=/usr/bin/curl -s -u %s https://lb.example/up", "curl -fsu %s lb", "curl --user=%s lb", "curl \\\n+  -u %s lb", "skopeo inspect --creds %s image",
	} {
		for _, login := range []string{"bob:hunter2", `"bob:hunter 2"`, "bob:'hunter 2'"} {
			if got, want := Mask(fmt.Sprintf(carrier, login)), fmt.Sprintf(carrier, hidden); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestIn(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        []string
	}{
		{"AWS_SECRET_ACCESS_KEY", "a/b c", []string{"a/b c"}},
		{"OS_PASSWORD", "", nil},
		{"HTTP_PROXY", "http://me:p%40ss@proxy.example", []string{"p%40ss", "p@ss"}},
		{"HTTP_PROXY", "http://me:p@s/s@proxy.example", []string{"p@s/s"}},
		{"HTTP_PROXY", "me:1234@proxy.example:3128", []string{"1234"}},
		{"MIRRORS", "https://a:one@a.example,https://b:t,wo@b.example", []string{"one", "t,wo"}},
		{"OPTIONS", `--loglevel=2 --token="abc" --password def`, []string{"abc", "def"}},
		{"NO_PROXY", ".svc,master.example:8443", nil},
	} {
		if got := In(c.name, c.value); !slices.Equal(got, c.want) {
			t.Errorf("In(%q, %q) = %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range slices.Concat(carriers, harmless) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const password = "correct horse"
		text = strings.ReplaceAll(text, "horse", "")
		got := Mask(text + "\npassword=" + password)
		if strings.Contains(got, password) || strings.Count(got, "\n") != strings.Count(text, "\n")+1 {
			t.Fatalf("%q became %q", text, got)
		}
		if slices.Contains(In("NAME", text), "") {
			t.Fatalf("%q holds an empty secret", text)
		}
	})
}
