package release

import "strings"

// SplitImage parts an image's repository from its tag or digest. It also takes a format, which is no valid reference.
func SplitImage(image string) (repository, tag string) {
	if repository, digest, found := strings.Cut(image, "@"); found {
		return repository, digest
	}
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

// TagOf is an image's tag or digest, or empty.
func TagOf(image string) string {
	_, tag := SplitImage(image)
	return tag
}

// Expand names one component's image by a format.
func Expand(format, component, tag string) string {
	return strings.ReplaceAll(strings.ReplaceAll(format, "${component}", component), "${version}", tag)
}
