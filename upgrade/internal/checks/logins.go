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

func passwordUsers(j *judge) {
	var all []string
	for _, h := range j.masters {
		all = append(all, htpasswdUsers(h)...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, h := range j.masters {
		if lacking := without(all, htpasswdUsers(h)); len(lacking) > 0 {
			j.warn("htpasswd-users", h, fmt.Sprintf("only other masters know %s, who cannot log in while those are converted", few(lacking)), "give every master the same htpasswd file")
		}
	}
	if file := j.Settings.PasswordFile; file.Rewritten && len(without(all, file.Users)) > 0 {
		j.warn("htpasswd-users", nil, "okdup keeps these htpasswd users, but the inventory lacks them, so a later run of openshift-ansible would drop them: "+few(without(all, file.Users)),
			"set openshift_master_manage_htpasswd=false, or add them to openshift_master_htpasswd_users")
	}
}
