package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var defaultIgnoredEndings = []string{".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".ini", ".cfg", ".retry"}

// readSourceSettings reads what ansible.cfg says about inventory folders and vault passwords.
func (r *configReader) readSourceSettings(c *config) {
	const defaults, inventory = "defaults", "inventory"
	if len(c.inventories) == 0 {
		c.inventories = []string{"/etc/ansible/hosts"}
	}
	endings := cmp.Or(r.lookup("ANSIBLE_INVENTORY_IGNORE", inventory, "ignore_extensions"), r.lookup("", defaults, "inventory_ignore_extensions"))
	if c.ignoredEndings = endings.list(); c.ignoredEndings == nil {
		c.ignoredEndings = defaultIgnoredEndings
	}
	patterns := cmp.Or(r.lookup("ANSIBLE_INVENTORY_IGNORE_REGEX", inventory, "ignore_patterns"), r.lookup("", defaults, "inventory_ignore_patterns"))
	for _, text := range patterns.list() {
		if pattern, err := regexp.Compile(text); err == nil {
			c.ignoredPatterns = append(c.ignoredPatterns, pattern)
		} else {
			r.refuse(patterns, "holds a pattern that okdup cannot read: "+err.Error(), "Write regular expressions without look-around or back-references.")
		}
	}
	for _, id := range r.lookup("ANSIBLE_VAULT_IDENTITY_LIST", defaults, "vault_identity_list").list() {
		c.vaultIDs = append(c.vaultIDs, VaultID(id))
	}
	if path := r.lookup("ANSIBLE_VAULT_PASSWORD_FILE", defaults, "vault_password_file").path(); path != "" {
		c.vaultIDs = append(c.vaultIDs, VaultPasswordFile(path))
	}
	if r.flag(r.lookup("ANSIBLE_ASK_VAULT_PASS", defaults, "ask_vault_pass")) {
		c.vaultIDs = append(c.vaultIDs, VaultPrompt)
	}
}

func (c config) ignoresPattern(name string) bool {
	return slices.ContainsFunc(c.ignoredPatterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// list splits the setting at its commas.
func (s setting) list() (items []string) {
	for item := range strings.SplitSeq(s.text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (s setting) paths() (paths []string) {
	for _, item := range s.list() {
		paths = append(paths, setting{text: item, at: s.at}.path())
	}
	return paths
}
