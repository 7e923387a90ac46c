package main

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/inventory"
)

// Only inventory, render and groups suggest print secrets, since their output is the operator's own data.
func TestNoSecretIsShown(t *testing.T) {
	if testing.Short() {
		t.Skip("one more whole upgrade, with no new concurrency")
	}
	t.Parallel()
	const source = "testdata/secrets/"
	work, dir := t.TempDir(), t.TempDir()
	inv, err := inventory.Load(inventory.Options{Paths: []string{source + "hosts"}, VaultIDs: []inventory.VaultID{source + "password"}})
	if err != nil {
		t.Fatal(err)
	}
	running, err := lab.Start(t.Context(), inv, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	on := func(host, script string) string {
		t.Helper()
		output, code := running.Exec(host, script)
		if code != 0 {
			t.Fatalf("on %s: %s", host, output)
		}
		return strings.TrimSpace(output)
	}
	plant, err := os.ReadFile(source + "plant.sh")
	if err != nil {
		t.Fatal(err)
	}
	on("m1.test", string(plant))
	on("n1.test", string(plant))

	shown := map[string]string{}
	// Each command has to show the thing that holds a secret, or it would prove nothing.
	say := func(code int, sign, line string, more ...string) {
		t.Helper()
		args := slices.Concat(strings.Fields(line), more, []string{"-i", source + "hosts", "--vault-password-file", source + "password"})
		if args[0] != "render" {
			args = append(args, "--lab", dir)
		}
		var output strings.Builder
		if got := run(rehearsing(t.Context(), work), args, nil, &output, &output); got != code || !regexp.MustCompile(sign).MatchString(output.String()) {
			t.Errorf("okdup %s: exit code %d, want %d and %s in:\n%s", line, got, code, sign, output.String())
		}
		shown[line] += output.String()
	}
	plan := filepath.Join(work, "plan.json")
	accepted := []string{"--skip-check=node-config-loss,node-file-loss,repository-address", "-e", "api_token=planted-flag-50", "-e", "indirect=planted-flag-51", "-e", "ansible_ssh_pass={{ indirect }}"}
	changing := append([]string{"--yes", "--backup-dir", t.TempDir()}, accepted...)

	say(exitRefused, `node.service, which would lose .*Environment`, "plan")
	say(exitDone, `set baseurl=https://me:`, "plan -v --out "+plan, accepted...)
	say(exitDone, `set gpgkey=https://repo.test/key`, "plan -o json --out "+plan, accepted...)
	say(exitDone, `manifest-url`, "plan -v -o markdown --out "+plan, accepted...)
	say(exitDone, `lock-file`, "diff")
	say(exitDone, `pods.test`, "diff -o json")
	say(exitDone, `pods.test`, "diff --against testdata/clusters/small.ini")
	for _, mistake := range mistakesWithSecrets {
		say(exitRefused, `error`, "plan --offline", "-e", mistake)
	}
	say(exitRefused, `manifest-url`, "render", "-e", mistakesWithSecrets[0])

	on("n1.test", `printf '%s\n' '[dead]' 'baseurl=https://me:planted-dead-52@dead.invalid/?key=planted-dead-53' >/etc/yum.repos.d/dead.repo`)
	say(exitRefused, `dead`, "apply -v", changing...)
	on("n1.test", "rm /etc/yum.repos.d/dead.repo")
	say(exitFailed, `(?s)master-post-hook failed.*carol:`, "apply -v", changing...)
	say(exitDone, `The cluster is at 3.10`, "apply -o json", changing...)
	say(exitDone, `"ok": true`, "verify -o json", accepted...)

	// The lab made these by itself. A piece of each is enough to know it by.
	secrets := []string{"planted"}
	for _, script := range []string{"sed -n 2p ca.key", "grep client-key-data admin.kubeconfig", "grep token: bootstrap.kubeconfig", "grep encryption session-secrets.yaml"} {
		words := strings.Fields(on("m1.test", "cd /etc/origin/master; "+script))
		last := words[len(words)-1]
		secrets = append(secrets, strings.ToLower(last[len(last)/4:len(last)/4+16]))
	}
	shown["the journal"] = on("m1.test", "cat /var/lib/okdup/journal*")
	err = fs.WalkDir(os.DirFS(work), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(work, name))
			shown[filepath.Ext(name)] += string(content)
		}
		return err
	})
	if err != nil || !strings.Contains(shown[".log"], "bindPassword") || !strings.Contains(shown[".json"], "baseurl") {
		t.Errorf("the log lacks the hook's output, or the plan its edits: %v", err)
	}
	for where, text := range shown {
		for _, line := range linesWith(text, secrets) {
			t.Errorf("%s: %.300s", where, line)
		}
	}
}

// mistakesWithSecrets are each an -e that is refused, with a message that is about a secret or a value that holds one.
var mistakesWithSecrets = []string{
	`{"openshift_node_groups": [{"name": "all", "edits": [{"key": "kubeletArguments.manifest-url", "value": "https://me:planted-60@pods.test/"}]}]}`,
	`oreg_url="me:planted-61@mirror.test/a b"`,
	`oreg_url=https://me:planted-62@mirror.test/${component}`,
	`oreg_host=me:planted-63@mirror.test`,
	`openshift_release={{ openshift_hosted_registry_storage_s3_secretkey }}`,
	`openshift_upgrade_nodes_drain_timeout={{ unnamed | upper }}`,
	`openshift_upgrade_nodes_serial={{ from_the_vault | b64encode }}`,
	`ansible_port={{ ansible_ssh_pass }}`,
	`oreg_auth_password={{ planted-64 `,
	`oreg_auth_password=planted-65 planted-66`,
	`{"oreg_auth_password": ["planted-67"]}`,
	`{"oreg_auth_password": "a{{b planted_68}}c"}`,
	`{oreg_auth_password: *planted-70}`,
	`{"openshift_additional_repos": "[{'baseurl': 'https://me:planted-71@repo.test/'"}`,
	`ansible_ssh_common_args="-o 'ProxyCommand=sshpass -p planted-72"`,
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{12,}`)

// linesWith also looks inside base64, and overlooks case.
func linesWith(text string, secrets []string) (found []string) {
	for line := range strings.Lines(text) {
		readable := line
		for _, encoded := range base64Run.FindAllString(line, -1) {
			for start := range 4 {
				decoded, _ := base64.RawStdEncoding.DecodeString(encoded[start:]) // what comes before a fault is kept
				readable += string(decoded)
			}
		}
		readable = strings.ToLower(readable)
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(readable, secret) }) && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	return found
}
