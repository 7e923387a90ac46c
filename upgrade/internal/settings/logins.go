package settings

import (
	"slices"

	"github.com/okdup/okdup/inventory"
)

// PasswordFile is what openshift-ansible 3.10 would make of the masters' htpasswd file.
type PasswordFile struct {
	// Rewritten is true if it would write the file anew, with only Users in it.
	Rewritten bool
	Users     []string
}

func htpasswdProviders(h *inventory.Host) []inventory.Value {
	providers, _ := h.Peek("openshift_master_identity_providers")
	if !providers.IsSequence() {
		return nil
	}
	return slices.DeleteFunc(providers.Items(), func(provider inventory.Value) bool {
		kind, found := provider.Get("kind")
		return !found || kind.String() != "HTPasswdPasswordIdentityProvider"
	})
}

func passwordFile(first *inventory.Host) PasswordFile {
	s := sanity{Host: first}
	users, readable := first.Peek("openshift_master_htpasswd_users")
	managed := len(htpasswdProviders(first)) > 0 && s.on("openshift_master_manage_htpasswd", true)
	// The users are unknown if the variable is set, but only Ansible can work its value out.
	usersKnown := readable == s.set("openshift_master_htpasswd_users")
	file := PasswordFile{Rewritten: managed && !s.set("openshift_master_htpasswd_file") && usersKnown}
	for name := range users.All() {
		file.Users = append(file.Users, name.String())
	}
	return file
}
