package checks

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// repositoryAddresses refuses, since okdup cannot tell whether the host's address or the inventory's is the newer.
func repositoryAddresses(c *Checker) {
	for _, h := range c.Where(func(h *facts.Host) bool { return h.Node && c.Chosen(h) && !c.HasPackages(h) }) {
		for _, repository := range h.Repositories {
			present := presentAddress(h, repository)
			if present == "" || sameAddress(present, repository.Address()) {
				continue
			}
			c.RefuseUnlessResuming("repository-address", h,
				fmt.Sprintf("%s has the baseurl %s, which openshift_additional_repos would replace with %s", facts.RepoFile(repository.Name), present, repository.Address()),
				"if the host's is right, put it into the inventory; if the inventory's is, add --skip-check repository-address")
		}
	}
}

// presentAddress is empty if the host has none. A file that cannot be parsed is its step's to report.
func presentAddress(h *facts.Host, repository settings.Repository) string {
	file, err := steps.ParseRepositories(h.Files[facts.RepoFile(repository.Name)].Content)
	if err != nil {
		return ""
	}
	return strings.Join(strings.Fields(file.Section(repository.Name).Key("baseurl").Value()), " ")
}

func sameAddress(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

func registryLogins(c *Checker) {
	for _, h := range c.Nodes() {
		if h.Login == nil || !c.Chosen(h) || c.NodeDone(h) {
			continue
		}
		registry := c.LoginRegistry(h)
		for _, path := range facts.LoginFiles {
			file, err := dockerauth.Parse(h.Files[path].Content)
			if err != nil {
				c.Refuse("registry-login", h, fmt.Sprintf("%s cannot take the login for %s: %v", path, registry, err), "repair the file, or remove it")
			} else if stored := file.Get(registry); stored != "" && stored != h.EncodedLogin() && !h.Login.Replace {
				c.Warn("registry-login", h, fmt.Sprintf("%s has another login for %s than the inventory, and keeps it", path, registry),
					"if the inventory's is the right one, set oreg_auth_credentials_replace=true")
			}
		}
	}
}

func repositoryKey(c *Checker) {
	for _, h := range c.ChosenNodes() {
		if c.HasPackages(h) || !h.OriginRepo || h.Files[facts.OriginKey].Exists() {
			continue
		}
		const fix = "install the package centos-release-paas-common, or set openshift_enable_origin_repo=false and name a mirror in openshift_additional_repos"
		switch repository := h.Files[facts.OriginRepository(c.Release)]; {
		case !repository.Exists() && !h.HasPackagesOf(c.Release):
			c.Refuse("repository-key", h, fmt.Sprintf("%s is missing, so yum could not verify the %s packages", facts.OriginKey, c.Release), fix)
		case bytes.Contains(repository.Content, []byte(facts.OriginKey)):
			c.Warn("repository-key", h, facts.OriginKey+" is missing, so yum can verify the packages only if rpm has imported that key before", fix)
		}
	}
}
