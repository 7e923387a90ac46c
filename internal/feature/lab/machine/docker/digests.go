package docker

import (
	"maps"
	"slices"
	"strings"
)

// The store holds an image under each of its names. A pull by tag adds the name with the digest, which stays when the tag moves on.

func byDigest(name string) bool { return strings.Contains(name, "@") }

// repositoryOf takes a name as Normalize spells it.
func repositoryOf(name string) string {
	if repository, _, found := strings.Cut(name, "@"); found {
		return repository
	}
	return name[:strings.LastIndex(name, ":")]
}

// Identify gives the image the ID and the digest of its content, which is any text that tells it from other images.
func (i *Image) Identify(content string) *Image {
	i.ID, i.Digest = digest("config of "+content), "sha256:"+digest("manifest of "+content)
	return i
}

// RepoDigest is the image's name by digest.
func (i *Image) RepoDigest() string { return repositoryOf(Normalize(i.Name)) + "@" + i.Digest }

// namesOf lists the tags and the digests that the store has an image under.
func (e *Engine) namesOf(image *Image) (tags, digests []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	tags, digests = []string{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(e.images)) {
		switch {
		case e.images[name].ID != image.ID:
		case byDigest(name):
			digests = append(digests, name)
		default:
			tags = append(tags, name)
		}
	}
	return tags, digests
}

// ImageID is what the kubelet reports of a container that starts from an image. It is empty if the store lacks that.
func (e *Engine) ImageID(name string) string {
	image := e.Image(name)
	if image == nil {
		return ""
	}
	if _, digests := e.namesOf(image); len(digests) > 0 {
		return e.pullable + digests[0]
	}
	return "docker://sha256:" + image.ID
}
