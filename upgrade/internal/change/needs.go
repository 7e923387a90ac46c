package change

import (
	"path"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Needs gathers what some changes fetch from repositories and registries.
func Needs(changes []Change) facts.Needs {
	needs := facts.Needs{Repositories: map[string][]byte{}}
	for _, change := range changes {
		switch c := change.(type) {
		case WriteFile:
			needs.Login = needs.Login || slices.Contains(facts.LoginFiles, c.Path)
			if path.Dir(c.Path) == path.Dir(facts.RepoFile("")) {
				needs.Repositories[c.Path] = c.Content
			}
		case DownloadPackages:
			needs.Packages = append(needs.Packages, c.specs()...)
		case InstallPackages:
			needs.Packages = append(needs.Packages, c.specs()...)
		case PullImages:
			needs.Images = append(needs.Images, c...)
		case RefreshImages:
			needs.Images = append(needs.Images, c...)
		case PullBuildImages:
			needs.BuildImages = append(needs.BuildImages, c.Formats...)
		}
	}
	for _, list := range []*[]string{&needs.Packages, &needs.Images, &needs.BuildImages} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return needs
}
