package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// htpasswdUsers lists the names in the files of a master's htpasswd providers.
func htpasswdUsers(h *facts.Host) (users []string) {
	for _, reference := range h.ControlPlane.References() {
		provider := reference.Key[:len(reference.Key)-1]
		if h.ControlPlane.Config.Text(slices.Concat(provider, yamledit.At("kind"))) != "HTPasswdPasswordIdentityProvider" {
			continue
		}
		for line := range strings.Lines(string(h.Files[reference.Path].Content)) {
			if name, _, isUser := strings.Cut(line, ":"); isUser && !strings.HasPrefix(name, "#") {
				users = append(users, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(users)))
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

func passwordUsers(c *Checker) {
	var all []string
	for _, h := range c.Starting {
		all = append(all, htpasswdUsers(h)...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, h := range c.Starting {
		if lacking := without(all, htpasswdUsers(h)); len(lacking) > 0 {
			c.Warn("htpasswd-users", h, fmt.Sprintf("only other masters know %s, who cannot log in while those are converted", Few(lacking)), "give every master the same htpasswd file")
		}
	}
	if file := c.Settings.PasswordFile; file.Rewritten && len(without(all, file.Users)) > 0 {
		c.Warn("htpasswd-users", nil, "okdup keeps these htpasswd users, but the inventory lacks them, so a later run of openshift-ansible would drop them: "+Few(without(all, file.Users)),
			"set openshift_master_manage_htpasswd=false, or add them to openshift_master_htpasswd_users")
	}
}
