package rpm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// cache is a repository's folder in yum's cache. yum 3 names it by the id alone, whatever the address.
func (r *repositories) cache(repo section) string {
	root := cmp.Or(r.main.values["cachedir"], "/var/cache/yum")
	return urlVariables.Replace(root) + "/" + repo.id
}

// index lists a repository's packages. If none of its addresses answers, yum 3 goes on with the
// index that it has cached, however old that is.
func (r *repositories) index(disk *vfs.FS, mirror *Mirror, repo section) (packages []*Package, found bool) {
	file := r.cache(repo) + "/repomd.xml"
	packages, found = mirror.fetch(repo.urls()...)
	if !found {
		packages, found = mirror.fetchOwn(repo.id, repo.urls())
	}
	if found {
		var content strings.Builder
		for _, p := range packages {
			fmt.Fprintln(&content, p)
		}
		_ = disk.Put(vfs.File(file, 0o644, content.String())) // on a full disk, the next download fails
		return packages, true
	}
	r.dead[repo.id] = true
	content, err := disk.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		if p := mirror.lookUp(fileMagic + line); p != nil {
			packages = append(packages, p)
		}
	}
	return packages, err == nil
}

// cached is the place of a package's file in the cache.
func (r *repositories) cached(p *Package) vfs.Entry {
	return packageFile(r.cache(r.origin[p])+"/packages", p)
}

// fetchPackage puts a package's file into a folder, or with an empty one into the cache. A repository
// on the host's own disk is read in place, unless yum is told to keep what it downloads.
func (r *repositories) fetchPackage(disk *vfs.FS, p *Package, folder string) error {
	repo, fromRepository := r.origin[p]
	if !fromRepository {
		return nil
	}
	if r.dead[repo.id] && !disk.Exists(r.cached(p).Path) {
		return fmt.Errorf("%s: [Errno 256] No more mirrors to try", p)
	}
	if strings.HasPrefix(repo.values["baseurl"], "file:") && !r.keepsCache(repo) {
		return nil
	}
	if folder != "" {
		return disk.Put(packageFile(folder, p))
	}
	return disk.Put(r.cached(p))
}

func (r *repositories) keepsCache(repo section) bool {
	return repo.on("keepcache", r.main.on("keepcache", true))
}
