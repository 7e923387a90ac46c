package blueprint

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/okdup/okdup/inventory"
)

// IdentityProvider is one entry of the master's oauthConfig.identityProviders.
type IdentityProvider struct {
	Name          string `json:"name"`
	Challenge     bool   `json:"challenge"`
	Login         bool   `json:"login"`
	MappingMethod string `json:"mappingMethod"`
	// Provider differs by kind and is passed through from the inventory.
	Provider map[string]any `json:"provider"`

	// PasswordFile and CAFile are the absolute paths of the files that the provider names, if any.
	PasswordFile string `json:"-"`
	CAFile       string `json:"-"`
	// OtherFiles hold its client certificate, key and secrets.
	OtherFiles []string `json:"-"`
}

func (c *Cluster) readLogin(vars *inventory.Host) {
	var entries []map[string]any
	vars.Decode("openshift_master_identity_providers", &entries)
	for _, entry := range entries {
		if text(entry["kind"]) != "" && text(entry["name"]) != "" {
			c.IdentityProviders = append(c.IdentityProviders, readProvider(entry, vars))
		}
	}
	if len(c.IdentityProviders) == 0 {
		entry := map[string]any{"name": "allow_all", "kind": "AllowAllPasswordIdentityProvider", "login": true, "challenge": true}
		if c.Product.Enterprise {
			entry["name"], entry["kind"] = "deny_all", "DenyAllPasswordIdentityProvider"
		}
		c.IdentityProviders = append(c.IdentityProviders, readProvider(entry, vars))
	}

	// Real password files gain users that no inventory knows of.
	c.Users = map[string]string{"added-by-hand": "$apr1$labsalt0$0000000000000000000000"}
	var listed map[string]string
	vars.Decode("openshift_master_htpasswd_users", &listed)
	maps.Copy(c.Users, listed)
}

func readProvider(entry map[string]any, vars *inventory.Host) IdentityProvider {
	p := IdentityProvider{
		Name: text(entry["name"]), Challenge: truthy(entry["challenge"]), Login: truthy(entry["login"]),
		MappingMethod: cmp.Or(text(entry["mappingMethod"]), "claim"), Provider: maps.Clone(entry),
	}
	for _, key := range []string{"name", "challenge", "login", "mappingMethod", "mapping_method", "filename", "fileName", "file_name"} {
		delete(p.Provider, key)
	}
	p.Provider["apiVersion"] = "v1"

	// authority keeps the CA that the entry names, or else names the one that the inventory supplies.
	authority := func(key, setting, stock string) {
		name := text(entry[key])
		if name == "" && (vars.Has(setting) || vars.Has(setting+"_file")) {
			name = stock
		}
		if name == "" {
			return
		}
		p.CAFile = plainPath(name, plainPath(path.Join("/etc/origin/master", name), "/etc/origin/master/"+stock))
		if p.Provider[key] = p.CAFile; path.Join("/etc/origin/master", name) == p.CAFile {
			p.Provider[key] = name
		}
	}
	bindPassword, _ := entry["bindPassword"].(map[string]any)
	clientSecret, _ := entry["clientSecret"].(map[string]any)
	for _, value := range []any{entry["certFile"], entry["keyFile"], bindPassword["file"], bindPassword["keyFile"], clientSecret["file"], clientSecret["keyFile"]} {
		if name := text(value); name != "" {
			p.OtherFiles = append(p.OtherFiles, plainPath(name, path.Join("/etc/origin/master", name)))
		}
	}
	switch text(entry["kind"]) {
	case "HTPasswdPasswordIdentityProvider":
		named := cmp.Or(text(entry["filename"]), text(entry["file"]), text(entry["fileName"]), text(entry["file_name"]))
		p.PasswordFile = plainPath(named, "/etc/origin/htpasswd")
		p.Provider["file"] = p.PasswordFile
	case "LDAPPasswordIdentityProvider":
		p.Provider["insecure"] = truthy(entry["insecure"])
		authority("ca", "openshift_master_ldap_ca", "ldap_ca.crt")
	case "RequestHeaderIdentityProvider":
		authority("clientCA", "openshift_master_request_header_ca", "request_header_ca.crt")
	default:
		authority("ca", "openshift_master_openid_ca", "openid_ca.crt")
	}
	return p
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func truthy(value any) bool {
	switch strings.ToLower(fmt.Sprint(value)) {
	case "true", "yes", "on", "1":
		return true
	}
	return false
}
