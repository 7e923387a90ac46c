package release

import (
	"cmp"
	_ "crypto/sha256" // The reference parser takes only digests whose hash is linked in.
	"strings"

	"github.com/distribution/reference"
)

// Image is a parsed image reference. Repository is as it was written, with or without a registry.
type Image struct{ Repository, Tag, Digest string }

// ParseImage reads an image reference. A format has to be expanded first.
func ParseImage(text string) (Image, error) {
	parsed, err := reference.Parse(text)
	if err != nil {
		return Image{}, err
	}
	var image Image
	if named, ok := parsed.(reference.Named); ok {
		image.Repository = named.Name()
	}
	if tagged, ok := parsed.(reference.Tagged); ok {
		image.Tag = tagged.Tag()
	}
	if digested, ok := parsed.(reference.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

// SplitImage returns an image's repository, and its digest or else its tag. Both are empty for an invalid reference.
func SplitImage(text string) (repository, tag string) {
	image, _ := ParseImage(text)
	return image.Repository, cmp.Or(image.Digest, image.Tag)
}

// TagOf is an image's digest or else its tag, or empty.
func TagOf(image string) string {
	_, tag := SplitImage(image)
	return tag
}

// ByTag reports whether an image is named by a tag alone, which can move. A format is not.
func ByTag(text string) bool {
	image, _ := ParseImage(text)
	return image.Tag != "" && image.Digest == ""
}

// SameRepository allows for the registry that a runtime has put before a short name.
func SameRepository(reported, named string) bool {
	full, _ := SplitImage(reported)
	short, _ := SplitImage(named)
	return short != "" && (strings.HasSuffix("/"+full, "/"+short) || "docker.io/"+full == short)
}

// SplitFormat is SplitImage for text that may hold ${component} or ${version}, which no valid reference does.
func SplitFormat(format string) (repository, tag string) {
	repository, digest, _ := strings.Cut(format, "@")
	colon := strings.LastIndex(repository, ":")
	if colon > strings.LastIndex(repository, "/") {
		repository, tag = repository[:colon], repository[colon+1:]
	}
	return repository, cmp.Or(digest, tag)
}

// FormatTag is TagOf for a format.
func FormatTag(format string) string {
	_, tag := SplitFormat(format)
	return tag
}

// Expand names one component's image by a format.
func Expand(format, component, tag string) string {
	return strings.ReplaceAll(strings.ReplaceAll(format, "${component}", component), "${version}", tag)
}
