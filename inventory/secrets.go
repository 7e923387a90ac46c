package inventory

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
)

// A text that is hidden wherever it occurs must be rare, or nobody could read the output.
const (
	shortestCredential = 4
	shortestSecret     = 8
)

var (
	commonValue = regexp.MustCompile(`(?i)^(?:true|false|none|null|root|admin|user|test|password|secret|default|origin|openshift|master|infra|compute|node|etcd|docker|centos|redhat|[-v]?\d{1,5}(?:\.\d{1,3}){0,2})$`)
	systemPath  = regexp.MustCompile(`^/(?:etc|var|usr|opt)(?:/[\w.-]+)*/?$`)
	// publicName matches the variables and keys whose values are the words that a plan is written in.
	publicName = regexp.MustCompile(`^(?:(?:openshift_)?deployment_type|openshift_(?:release|image_tag|pkg_version|node_group_name|node_labels)|os_sdn_network_plugin_name|name|kind|labels)$`)
	// editKey matches what an edit of a node group has as its key.
	editKey = regexp.MustCompile(`^[a-z][A-Za-z]+(?:\.[A-Za-z][\w-]*)*$`)
)

// Secrets lists the vault passwords, each decrypted value that has been read so far, and what a
// name or an address shows to be a credential. The longest come first, and those that are too short
// or too common to hide are left out.
func (inv *Inventory) Secrets() []string {
	inv.usage.Lock()
	secrets := maps.Clone(inv.usage.decrypted)
	inv.usage.Unlock()
	maps.DeleteFunc(secrets, func(_ string, hide bool) bool { return !hide })
	list := slices.AppendSeq(slices.Clone(inv.writtenCredentials()), maps.Keys(secrets))
	inv.vaults.Lock()
	defer inv.vaults.Unlock()
	for _, password := range inv.vaults.keyring.Passwords {
		if inv.isRare(string(password), true) {
			list = append(list, string(password))
		}
	}
	slices.SortFunc(list, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(list)
}

func (inv *Inventory) isRare(text string, credential bool) bool {
	text = strings.TrimSpace(text)
	if commonValue.MatchString(text) || inv.hostsByName[text] != nil || inv.groupByName[text] != nil {
		return false
	}
	return credential && len(text) >= shortestCredential || len(text) >= shortestSecret && !systemPath.MatchString(text)
}

// credentials lists those of a value. Under a secret's name, as in a table of users, every text is one.
func (inv *Inventory) credentials(name string, v Value) (found []string) {
	switch {
	case v.IsSequence():
		for i := range v.Len() {
			found = append(found, inv.credentials(name, v.Index(i))...)
		}
	case v.Kind() == pyvalue.Dict:
		for key, item := range v.All() {
			if secret.Named(key.String()) || !secret.Named(name) {
				found = append(found, inv.credentials(key.String(), item)...)
			} else {
				found = append(found, inv.credentials(name, item)...)
			}
		}
	case v.Kind() == pyvalue.None || needsExpanding(v):
	case secret.Holds(name, v.Written()) && inv.isRare(v.Written(), true):
		found = append(found, v.Written())
	default:
		found = secret.Embedded(v.Written())
	}
	return found
}

// listWrittenCredentials covers the variables that are never read too, since a host may print their values.
func (inv *Inventory) listWrittenCredentials() (found []string) {
	inv.eachScope(func(s scope, _ []*Host) {
		for name, v := range s {
			for ; v != nil; v = v.replaced {
				found = append(found, inv.credentials(name, v.value)...)
			}
		}
	})
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// noteCredentials records those of a value that was read, which a template may have made, and counts them.
func (inv *Inventory) noteCredentials(name string, v Value) int {
	found := inv.credentials(name, v)
	for _, text := range found {
		inv.usage.Lock()
		inv.usage.decrypted[text] = true
		inv.usage.Unlock()
	}
	return len(found)
}

// noteDecrypted records the scalars of a value that came out of a vault, and counts those to hide.
func (inv *Inventory) noteDecrypted(name string, v Value, credential bool) (hidden int) {
	switch {
	case v.Kind() == pyvalue.Dict:
		for key, item := range v.All() {
			if key.String() != "key" || !editKey.MatchString(item.String()) || name != "edits" {
				hidden += inv.noteDecrypted(key.String(), item, looksSecret(key.String()))
			}
		}
	case v.IsSequence():
		for _, item := range v.Items() {
			hidden += inv.noteDecrypted(name, item, credential)
		}
	case v.Kind() != pyvalue.None && v.Kind() != pyvalue.Vault:
		text := v.Written()
		hide := inv.isRare(text, credential) && (credential || !publicName.MatchString(name))
		inv.usage.Lock()
		defer inv.usage.Unlock()
		if inv.usage.decrypted[text] = inv.usage.decrypted[text] || hide; hide {
			hidden++
		}
	}
	return hidden
}

func (u *usage) wasDecrypted(text string) bool {
	u.Lock()
	defer u.Unlock()
	_, found := u.decrypted[text]
	return found
}

// Conceal returns the findings without Secrets, and without what they quote from an encrypted file.
func (inv *Inventory) Conceal(findings diag.Findings) diag.Findings {
	if len(findings) == 0 {
		return findings
	}
	hide := &inv.redactor
	hide.Add(inv.Secrets()...)
	findings = slices.Clone(findings)
	for i, f := range findings {
		findings[i].Message, findings[i].Fix = hide.Redact(f.Message), hide.Redact(f.Fix)
	}
	return findings
}

// withoutForms drops the corrected forms of an encrypted file's lines, which may be secrets that
// are never read, and so are never known as such.
func (inv *Inventory) withoutForms(findings diag.Findings) diag.Findings {
	for i, f := range findings {
		if inv.encrypted[f.File] {
			advice, _, found := strings.Cut(f.Fix, formSeparator)
			if found {
				advice += "."
			}
			findings[i].Fix = advice + " The line is that of `ansible-vault edit`."
		}
		findings[i].Fix = strings.Replace(findings[i].Fix, formSeparator, ": ", 1)
	}
	return findings
}

// quoted is a piece of a file's text for a message, unless the file is encrypted.
func (inv *Inventory) quoted(at Position, text string) string {
	if inv.encrypted[at.File] {
		return "[redacted]"
	}
	return text
}

// OpenVaults is for running Ansible beside okdup. It fetches every vault password and hands each to
// use, and lists the secrets of all vaults, also those that no read has reached.
func (inv *Inventory) OpenVaults(use func(label, password string)) []string {
	inv.vaults.Lock()
	for _, id := range inv.vaults.ids {
		label, _ := id.split()
		password, err := inv.vaults.password(id)
		for _, spelling := range spellings(password) {
			if err == nil && !bytes.ContainsRune(spelling, 0) {
				use(cmp.Or(label, defaultLabel), string(spelling))
			}
		}
	}
	inv.vaults.Unlock()

	// A scratch record keeps these out of Secrets, where they would hide the words of a plan.
	scratch := &Inventory{hostsByName: inv.hostsByName, groupByName: inv.groupByName, vaults: inv.vaults, writtenCredentials: inv.writtenCredentials}
	scratch.usage.decrypted = map[string]bool{}
	inv.eachScope(func(s scope, _ []*Host) {
		for name, v := range s {
			if inv.encrypted[v.at.File] {
				scratch.noteDecrypted(name, v.value, looksSecret(name))
			}
			v.value.Contains(func(part Value) bool {
				if part.Kind() == pyvalue.Vault {
					plain, _ := inv.vaults.open(part.Ciphertext()) // what stays shut cannot be printed
					scratch.noteDecrypted(name, pyvalue.NewString(string(plain)), true)
				}
				return false
			})
		}
	})
	secrets := scratch.Secrets()
	return append(secrets, inv.linesOf(slices.Concat(secrets, inv.Secrets()))...)
}

// linesOf lists the rare lines of the secrets that have several, since Ansible may print them apart.
// It leaves out those around a PEM block, by which keys that are not known are found.
func (inv *Inventory) linesOf(secrets []string) (lines []string) {
	for _, text := range secrets {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != text && !strings.Contains(line, "-----") && inv.isRare(line, false) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
