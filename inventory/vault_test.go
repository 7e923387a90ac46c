package inventory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// The files of testdata/vault come from the real ansible-vault, through make.sh there.
const defaultPassword, prodPassword = "plain sailing 1.1", "pröd-pässword-1.2"

var bothPasswords = []VaultID{VaultPasswordFile("passwords/default"), "prod@passwords/prod"}

// enterVaults moves to a copy of testdata/vault.
func enterVaults(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/vault")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func put(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

// readVaulted reads the variable, and returns it or else the first error.
func readVaulted(options Options, name string) string {
	inv, err := Load(options)
	if err == nil {
		var v Value
		if v, err = inv.Host("m1.test").Value(name); err == nil {
			return v.Repr()
		}
	}
	findings, _ := errors.AsType[diag.Findings](err)
	return describe(findings)
}

func TestVaultsListAsInAnsible(t *testing.T) {
	t.Chdir("testdata/vault")
	for path, answerFile := range map[string]string{"site/hosts": "ini.json", "site/hosts.yml": "yaml.json"} {
		if *record {
			put(t, answerFile, string(askAnsible(t, "-i", path, "--vault-id", string(bothPasswords[0]), "--vault-id", string(bothPasswords[1]))), 0o644)
		}
		answer, errRead := os.ReadFile(answerFile)
		inv, err := Load(Options{Paths: []string{path}, VaultIDs: bothPasswords})
		if err := errors.Join(errRead, err); err != nil {
			t.Fatal(err)
		}
		sameAsAnsible(t, answer, inv)
	}
}

func TestVaultedValuesAreWhatWasEncrypted(t *testing.T) {
	t.Chdir("testdata/vault")
	inv, err := Load(Options{Paths: []string{"site/hosts"}, VaultIDs: bothPasswords})
	if err != nil {
		t.Fatal(err)
	}
	h := inv.Host("m1.test")
	for name, want := range map[string]string{
		"ansible_become_pass": "sudo-in-ini", "oreg_auth_password": "it's $(text)", "from_file": "token-in-a-file",
		"inline_default": "sixteen bytes {{", "inline_prod": "zwei\nZeilen ü\n",
	} {
		if got := h.String(name, ""); got != want || !slices.Contains(inv.Secrets(), want) {
			t.Errorf("%s is %q, want %q, which is to be among the secrets %q", name, got, want, inv.Secrets())
		}
	}
	var providers []struct{ BindPassword string }
	if !h.Decode("providers", &providers) || providers[0].BindPassword != "0755" || len(inv.Findings()) > 0 {
		t.Errorf("got %v, with %v", providers, inv.Findings())
	}
}

func TestEachSourceOfAPassword(t *testing.T) {
	enterVaults(t)
	put(t, "script", "#!/bin/sh\ncat passwords/prod\n", 0o755)
	put(t, "keys-client.sh", "#!/bin/sh\n[ \"$1\" = --vault-id ] && cat \"passwords/$2\"\n", 0o755)
	put(t, "failing", "#!/bin/sh\nexit 4\n", 0o755)
	put(t, "no-script", prodPassword, 0o755)
	put(t, "empty", "\n", 0o644)
	put(t, "notepad", "\ufeff"+prodPassword+" \r\n", 0o644)
	put(t, "powershell", "\xff\xfe"+strings.Join(strings.Split(defaultPassword+"\r\n", ""), "\x00")+"\x00", 0o644)
	put(t, "list.cfg", "[defaults]\nvault_identity_list = passwords/default, prod@passwords/prod\n", 0o644)
	put(t, "passwords/file.cfg", "[defaults]\nvault_password_file = prod\n", 0o644)
	const opened = "'sudo-in-yaml'"
	for _, c := range []struct{ ids, environment, want string }{
		{"passwords/default passwords/prod", "", opened},
		{"prod@passwords/default other@passwords/prod", "", opened},
		{"passwords/default script", "", opened},
		{"default@keys-client.sh prod@keys-client.sh", "", opened},
		{"passwords/default prod@passwords/prod.vault", "", opened},
		{"powershell notepad", "", opened},
		{"missing passwords/default passwords/prod", "", opened},
		{"passwords/default", "ANSIBLE_VAULT_PASSWORD_FILE=passwords/prod", opened},
		{"", "ANSIBLE_CONFIG=list.cfg", opened},
		{"passwords/default", "ANSIBLE_CONFIG=passwords/file.cfg", opened},
		{"", "", "site/hosts.yml:1: error [vault-password] the file is encrypted with Ansible Vault, but no vault password is given\n    Give its password with --vault-id prod@FILE"},
		{"passwords/default", "", "the password from passwords/default does not open it"},
		{"passwords/prod", "", "site/group_vars/OSEv3/empty.yml:1: error [vault-password]"},
		{"passwords/prod.vault passwords/default", "", "is encrypted itself, and no password that is given before it opens it"},
		{"missing", "", "the vault password file missing does not exist"},
		{"passwords", "", "not a regular file"},
		{"empty", "", "gives an empty password"},
		{"failing", "", "failed with exit status 4"},
		{"no-script", "", "use chmod -x"},
		{"prompt", "", "there is no terminal"},
	} {
		t.Run(c.ids+c.environment, func(t *testing.T) {
			if name, value, found := strings.Cut(c.environment, "="); found {
				t.Setenv(name, value)
			}
			options := Options{Paths: []string{"site/hosts.yml"}}
			for id := range strings.FieldsSeq(c.ids) {
				options.VaultIDs = append(options.VaultIDs, VaultID(id))
			}
			if got := readVaulted(options, "ansible_become_pass"); !strings.Contains(got, c.want) || strings.Contains(got, prodPassword) {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAPasswordIsAskedForOnceAndOnlyWhenNeeded(t *testing.T) {
	t.Chdir("testdata/vault")
	var asked []string
	keyring := &Keyring{Ask: func(prompt string) (string, error) {
		asked = append(asked, prompt)
		return map[string]string{"Vault password: ": defaultPassword, "Vault password (prod): ": prodPassword}[prompt], nil
	}}
	options := Options{Paths: []string{"site/hosts"}, VaultIDs: []VaultID{"prod@prompt", VaultPrompt}, Keyring: keyring}
	for i, name := range []string{"inline_default", "inline_prod"} {
		if got := readVaulted(options, name); strings.Contains(got, "error") || len(asked) != i+1 {
			t.Errorf("%s is %s, after the prompts %q", name, got, asked)
		}
	}
}

func TestADamagedVaultIsRefusedAtItsLine(t *testing.T) {
	enterVaults(t)
	for _, c := range []struct {
		file, name string
		line       int
		edit       func(line string) string
		want       string
	}{
		{"vault.yml", "", 3, func(s string) string { return "<<<<<<< HEAD\n" + s }, "vault.yml:3: error [vault-format]"},
		{"vault.yml", "", 3, func(string) string { return "" }, "vault.yml:1: error [vault-format]"},
		{"vault.yml", "", 1, func(s string) string { return strings.Replace(s, "1.1", "1.0", 1) }, "other than 1.1 or 1.2"},
		{"vault.yml", "", 6, func(s string) string { return strings.Repeat("30", len(s)/2) + "\n" }, "the encrypted text was altered"},
		{"vault.yml", "oreg_auth_password", 2, func(s string) string { return "  " + strings.TrimSpace(s) + " \r\n\r\n" }, "$(text)"},
		{"vars.yml", "inline_default", 6, func(s string) string { return strings.TrimRight(s, "\n") + "x\n" }, "vars.yml:6: error [vault-format] inline_default is"},
		{"vars.yml", "inline_default", 3, func(s string) string { return strings.Replace(s, "|", "", 1) }, "sixteen bytes"},
		{"vars.yml", "inline_prod", 6, func(string) string { return "" }, "Zeilen"},
	} {
		path := filepath.Join("site/group_vars/OSEv3", c.file)
		whole, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := slices.Collect(strings.Lines(string(whole)))
		lines[c.line-1] = c.edit(lines[c.line-1])
		put(t, path, strings.Join(lines, ""), 0o644)
		if got := readVaulted(Options{Paths: []string{"site/hosts"}, VaultIDs: bothPasswords}, c.name); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s\nwant %s", fmt.Sprint(c.file, ":", c.line), got, c.want)
		}
		put(t, path, string(whole), 0o644)
	}
}

// Ansible's output is hidden line by line, and it prints a command's output as stdout_lines too.
func TestOpenVaultsListsEachLineOfASecret(t *testing.T) {
	enterVaults(t)
	put(t, "site/group_vars/masters.yml", "signing_secret: |\n  -----BEGIN PRIVATE KEY-----\n  MIIEvQIBADANBgkq\n  -----END PRIVATE KEY-----\n", 0o600)
	inv, err := Load(Options{Paths: []string{"site/hosts"}, VaultIDs: bothPasswords})
	if err != nil {
		t.Fatal(err)
	}
	secrets := inv.OpenVaults(func(_, _ string) {})
	for line, want := range map[string]bool{"Zeilen ü": true, "MIIEvQIBADANBgkq": true, "zwei": false, "-----BEGIN PRIVATE KEY-----": false} {
		if slices.Contains(secrets, line) != want {
			t.Errorf("%q is to be listed: %t; got %q", line, want, secrets)
		}
	}
}
