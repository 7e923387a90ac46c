package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// repositoryAddresses refuses, since okdup cannot tell whether the host's address or the inventory's is the newer.
func repositoryAddresses(j *judge) {
	if !j.Advancing() {
		return
	}
	for _, h := range j.Where(func(h *facts.Host) bool { return h.Node && j.Chosen(h) && !j.HasWantedPackages(h) }) {
		for _, repository := range h.Repositories {
			present := presentAddress(h, repository)
			if present == "" || sameAddress(present, repository.Address()) {
				continue
			}
			j.hinder("repository-address", h,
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
