package facts

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/templates"
)

// AllowedRegistriesKey limits the registries that an image stream may name.
const AllowedRegistriesKey = "imagePolicyConfig.allowedRegistriesForImport"

// DefaultStreams divides the new release's image streams into those that every master would accept, and the rest.
func (c *Cluster) DefaultStreams() (accepted, forbidden []templates.ImageStream, err error) {
	streams, err := templates.ImageStreams(c.Settings.Product, c.Settings.AddOns.StreamRegistry)
	isForbidden := func(tag templates.ImageStreamTag) bool {
		refuses := func(h *Host) bool { return !h.ControlPlane.MayImport(tag.FromName) }
		return tag.FromKind == "DockerImage" && slices.ContainsFunc(c.Masters(), refuses)
	}
	for _, stream := range streams {
		if slices.ContainsFunc(stream.Tags, isForbidden) {
			forbidden = append(forbidden, stream)
		} else {
			accepted = append(accepted, stream)
		}
	}
	return accepted, forbidden, err
}

// MayImport reports whether the API lets an image stream name an image. The image's name must begin with its registry.
func (c *ControlPlane) MayImport(image string) bool {
	if !c.Config.IsList(yamledit.At(AllowedRegistriesKey)) {
		return true
	}
	registry, _, _ := strings.Cut(image, "/")
	if !strings.Contains(registry, ":") {
		registry += ":443"
	}
	for i := 0; ; i++ {
		entry := fmt.Sprint(AllowedRegistriesKey, ".", i)
		if !c.Config.Has(yamledit.At(entry)) {
			return false
		}
		pattern := c.Config.Text(yamledit.At(entry + ".domainName"))
		switch {
		case strings.Contains(pattern, ":"):
		case c.Config.Text(yamledit.At(entry+".insecure")) == "true":
			pattern += ":80"
		default:
			pattern += ":443"
		}
		// A malformed pattern matches nothing.
		if matches, _ := path.Match(pattern, registry); matches {
			return true
		}
	}
}
