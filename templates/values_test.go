package templates_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
)

func errorOf[T any](_ T, err error) error { return err }

func etcdWith(changes map[string]string) (templates.File, error) {
	settings := stockEtcd()
	maps.Copy(settings, changes)
	return templates.EtcdPod(templates.EtcdOptions{Image: testImage, Settings: settings})
}

func masterWithAudit(log string) ([]templates.File, error) {
	return templates.ControlPlanePods(templates.ControlPlaneOptions{Image: testImage, Port: 8443, AuditLog: log})
}

func TestBadValuesAreRefused(t *testing.T) {
	for _, c := range []struct {
		want string
		err  error
	}{
		{`unknown product "okd"`, errorOf(templates.NodeService("okd"))},
		{`unknown product ""`, errorOf(templates.ImageStreams("", ""))},
		{`unknown product ""`, errorOf(templates.SDN(templates.DaemonSetOptions{Image: testImage}))},
		{"image is empty", errorOf(templates.Sync(templates.DaemonSetOptions{Product: templates.Origin}))},
		{"interface", errorOf(templates.DNS(templates.DNSOptions{ExceptInterfaces: []string{"lo\nport=0"}}))},
		{"TTL", errorOf(templates.DNS(templates.DNSOptions{CacheNegative: true, NegativeTTL: -1}))},
		{"inotify", errorOf(templates.Tuned(templates.TunedOptions{MaxUserWatches: -1}))},
		{"URL", errorOf(templates.OriginRepository(release.V310, "http://example.com/\ngpgcheck=0"))},
		{"URL", errorOf(templates.OriginRepository(release.V310, "example.com/repo"))},
		{"port is 0", errorOf(templates.ControlPlanePods(templates.ControlPlaneOptions{Image: testImage}))},
		{"hide the image's own files", errorOf(masterWithAudit("/audit.log"))},
		{"ETCD_ADVERTISE_CLIENT_URLS", errorOf(templates.EtcdPod(templates.EtcdOptions{Image: testImage}))},
		{"ETCD_PEER_KEY_FILE", errorOf(etcdWith(map[string]string{"ETCD_PEER_KEY_FILE": ""}))},
		{"colon", errorOf(etcdWith(map[string]string{"ETCD_DATA_DIR": "/a:b"}))},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", c.err, c.want)
		}
	}
}

// extraMounts lists a static pod's mounts after the stock ones.
func extraMounts(t *testing.T, file templates.File, stock int) string {
	t.Helper()
	pod := staticPod(file)
	var extra []string
	for i, mount := range pod.Containers[0].VolumeMounts {
		if volume := pod.Volumes[i]; volume.Name != mount.Name || volume.HostPath.Path != mount.MountPath {
			t.Errorf("mount %v has volume %v", mount, volume)
		}
		if i >= stock {
			extra = append(extra, fmt.Sprintf("%s ro=%t", mount.MountPath, mount.ReadOnly))
		}
	}
	return strings.Join(extra, ", ")
}

func TestEtcdMountsWhatItsSettingsName(t *testing.T) {
	for _, c := range []struct {
		settings map[string]string
		want     string
	}{
		{map[string]string{"ETCD_DATA_DIR": "default.etcd"}, ""},
		{map[string]string{"ETCD_DATA_DIR": "/var/lib/etcd2/"}, "/var/lib/etcd2 ro=false"},
		{map[string]string{"ETCD_DATA_DIR": "/etc/etcd/data"}, "/etc/etcd/data ro=false"},
		{map[string]string{"ETCD_DATA_DIR": "/srv/a b", "ETCD_WAL_DIR": "/srv/a b/wal"}, "/srv/a b ro=false"},
		{map[string]string{"ETCD_WAL_DIR": "/ssd/wal"}, "/ssd/wal ro=false"},
		{map[string]string{"ETCD_TRUSTED_CA_FILE": "/pki/ca", "ETCD_PEER_CA_FILE": "/pki/ca", "ETCD_KEY_FILE": "/pki/key"}, "/pki/key ro=true, /pki/ca ro=true"},
	} {
		if got := extraMounts(t, must(etcdWith(c.settings)), 3); got != c.want {
			t.Errorf("%v: mounts %q, want %q", c.settings, got, c.want)
		}
	}
}

func TestAuditLogReachesTheHost(t *testing.T) {
	for log, want := range map[string]string{
		"":                           "",
		"-":                          "",
		"/var/lib/origin/audit.log":  "",
		"/var/log/origin/api/a.log":  "/var/log/origin ro=false",
		"/var/log/origin-audit/a.go": "/var/log/origin-audit ro=false",
		"/var/log/audit-ocp.log":     "/var/log ro=false",
	} {
		if got := extraMounts(t, must(masterWithAudit(log))[0], 5); got != want {
			t.Errorf("%q: mounts %q, want %q", log, got, want)
		}
	}
}

func TestImageStreamTags(t *testing.T) {
	for _, product := range []templates.Product{templates.Origin, templates.Enterprise} {
		for _, stream := range must(templates.ImageStreams(product, "mirror.example.com")) {
			images := map[string]bool{}
			for _, tag := range stream.Tags {
				var body struct {
					Name string
					From struct{ Kind, Name string }
				}
				must(0, json.Unmarshal(tag.JSON, &body))
				if body.Name != tag.Name || body.From.Kind != tag.FromKind || body.From.Name != tag.FromName || !strings.Contains(string(stream.JSON), string(tag.JSON)) {
					t.Errorf("%s:%s disagrees with its JSON, %s", stream.Name, tag.Name, tag.JSON)
				}
				if tag.FromKind == "DockerImage" {
					images[tag.Name] = true
					if strings.HasPrefix(tag.FromName, "mirror.example.com/") != (product == templates.Enterprise) {
						t.Errorf("%s has the image %s", product, tag.FromName)
					}
				}
			}
			if last := stream.Tags[len(stream.Tags)-1]; last.Name != "latest" || !images[last.FromName] {
				t.Errorf("%s %s ends with %s, from %s", product, stream.Name, last.Name, last.FromName)
			}
		}
	}
}

func FuzzValuesSurviveYAML(f *testing.F) {
	for _, seed := range []string{"true", "3.10", "a: b # c", "\"'\\", "a\n---\nkind: Secret", "{{.}}", "\x00\x7f\u0085\u2028é😀", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if value == "" {
			t.Skip("means the default")
		}
		objects, err := templates.SDN(templates.DaemonSetOptions{Product: templates.Origin, Image: testImage, DNSDomain: value})
		if (err == nil) != utf8.ValidString(value) {
			t.Fatalf("%q: error %v", value, err)
		}
		if err != nil {
			return
		}
		if got := podOf(objects, "sdn").Containers[0].Env[0].Value; got != value || len(objects) != 6 {
			t.Errorf("%d objects, and %q became %q", len(objects), value, got)
		}
	})
}

func inlinedScripts() map[string]string {
	options := templates.DaemonSetOptions{Product: templates.Origin, Image: testImage}
	sdn, masters := must(templates.SDN(options)), must(masterWithAudit(""))
	return map[string]string{
		"sync":        podOf(must(templates.Sync(options)), "sync").script(),
		"sdn":         podOf(sdn, "sdn").script(),
		"sdn-stop":    podOf(sdn, "sdn").Containers[0].Lifecycle.PreStop.Exec.Command[2],
		"ovs":         podOf(sdn, "ovs").script(),
		"api":         staticPod(masters[0]).script(),
		"controllers": staticPod(masters[1]).script(),
		"etcd":        staticPod(must(etcdWith(nil))).script(),
	}
}

func TestInlinedScriptsSurviveTheKubelet(t *testing.T) {
	rewritten := regexp.MustCompile(`\$\$|\$\([A-Z_]+\)`)
	// A script is part of its shell's command line, which sync's pkill searches.
	killed := regexp.MustCompile(`(^|/)hyperkube kubelet `)
	for name, script := range inlinedScripts() {
		if found := rewritten.FindString(script); found != "" {
			t.Errorf("%s: the kubelet would rewrite %s", name, found)
		}
		if killed.MatchString(script) {
			t.Errorf("%s would be taken for the kubelet", name)
		}
		language := syntax.LangBash
		if strings.HasPrefix(script, "#!/bin/sh\n") {
			language = syntax.LangPOSIX
		}
		if _, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), name); err != nil {
			t.Error(err)
		}
	}
}

func TestScriptsPassShellcheck(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("shellcheck"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("shellcheck is not installed")
	}
	if out, err := exec.Command("sh", "-c", "shellcheck files/*/*.sh").CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
