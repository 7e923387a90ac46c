package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/templates"
)

// Images are the images of the target release.
type Images struct {
	// Format names any component's image, with ${component} and ${version} left in.
	Format string
	Tag    string

	Node, Pod, Deployer       string
	ControlPlane, Etcd        string
	Router, Registry, Console string

	// stock lists the formats whose images okdup may replace.
	stock []string
}

type imageSettings struct {
	tag, format, masterFormat string
	defaultFormat, etcd       string
	// whole maps a component to an image that the inventory names in full.
	whole map[string]string
}

// tagRule says how far an image's tag has to agree with the release.
type tagRule int

const (
	// anyTag is for an image that does not follow the release, or that okdup does not use.
	anyTag tagRule = iota
	// releaseOrOwnTag is for one that may also be a build with version numbers of its own.
	releaseOrOwnTag
	releaseTag
)

func ruleIf(used bool) tagRule {
	if used {
		return releaseOrOwnTag
	}
	return anyTag
}

var (
	numberedTag = regexp.MustCompile(`\d\.\d`)
	// 3.0 and 3.1 are too old to be meant, and are versions of Kubernetes' own pod image.
	tagOfSomeRelease = regexp.MustCompile(`(^|[^\d.])3\.([2-9]|\d\d)`)
	productImage     = regexp.MustCompile(`(^|/)(origin|ose)-[^/]*:v\d`)
)

// hasOwnVersion reports whether an image is numbered otherwise than the product, as the Ansible broker's builds are.
func hasOwnVersion(image, tag string) bool {
	return numberedTag.MatchString(tag) && !tagOfSomeRelease.MatchString(tag) && !productImage.MatchString(image)
}

func (r *reader) images(first *inventory.Host, product templates.Product, addOns AddOns) imageSettings {
	source := r.release.Sources[product]
	s := imageSettings{
		tag:           cmp.Or(r.pin(first, "openshift_image_tag"), r.release.FloatingTag()),
		defaultFormat: source.ImageFormat,
		etcd:          source.EtcdImage,
		whole:         map[string]string{},
	}
	s.format = r.image(first, "oreg_url", releaseTag)
	s.masterFormat = r.image(first, "oreg_url_master", releaseTag)
	for _, variable := range []struct {
		component, name string
		rule            tagRule
	}{
		{"node", "osn_image", releaseTag}, {"control-plane", "osm_image", releaseTag}, {"pod", "osn_pod_image", releaseOrOwnTag},
		{"etcd", "osm_etcd_image", anyTag}, {"etcd", "etcd_image", anyTag},
		{"web-console", "openshift_web_console_image", ruleIf(addOns.Console)},
		{"haproxy-router", "openshift_hosted_router_registryurl", ruleIf(addOns.Router)},
		{"docker-registry", "openshift_hosted_registry_registryurl", ruleIf(addOns.Registry)},
	} {
		image := r.image(first, variable.name, variable.rule)
		if image != "" {
			s.whole[variable.component] = image
		}
	}
	return s
}

// image reads a variable that names an image or a format, which needs a tag or a digest.
func (r *reader) image(first *inventory.Host, name string, rule tagRule) string {
	format := first.String(name, "")
	if format == "" {
		return ""
	}
	expanded := release.Expand(format, "node", r.release.FloatingTag())
	image, err := release.ParseImage(expanded)
	switch {
	case err != nil:
		r.refuse("image-name", first.Where(name), fmt.Sprintf("%s is %q, which is not an image name", name, format),
			"write it as REGISTRY/NAMESPACE/NAME:TAG")
	case image.Digest != "":
		// A digest decides the image, and says nothing of its release.
	case image.Tag == "":
		r.refuse("image-name", first.Where(name), fmt.Sprintf("%s names no tag, and %s would take it as \"latest\"", name, r.release),
			"add the tag, or remove the line")
	case rule == anyTag, rule == releaseOrOwnTag && hasOwnVersion(expanded, image.Tag):
	case r.pinned != r.release && (image.Tag == r.pinned.FloatingTag() || r.pinned.TagVersion(image.Tag) != ""):
		repository, _ := release.SplitFormat(format)
		return repository + ":" + r.release.FloatingTag()
	case !strings.Contains(image.Tag, r.release.Name):
		r.refuse("version-pin", first.Where(name), fmt.Sprintf("%s has the tag %s, but %s", name, image.Tag, r.whyNot()),
			"change the tag to "+r.release.FloatingTag())
	}
	return format
}

// Images names every image, with a tag in place of the inventory's unless that is empty. A format of the operator's
// own in the live master-config.yaml stands in for oreg_url, so that a cluster on a mirror stays on it.
func (s *Settings) Images(liveFormat, tag string) Images {
	in := s.images
	in.tag = cmp.Or(tag, in.tag)
	_, withoutRegistry, _ := strings.Cut(in.defaultFormat, "/")
	format := in.format
	tagOfLive := release.FormatTag(liveFormat)
	floatingMirror := tagOfLive == s.Release.FloatingTag() && !sameRepository(liveFormat, in.defaultFormat)
	if format == "" && liveFormat != withoutRegistry && (tagOfLive == "${version}" || floatingMirror) {
		format = liveFormat
	}
	format = cmp.Or(format, in.defaultFormat)
	masterFormat := cmp.Or(in.masterFormat, format)
	name := func(format, component string) string {
		return release.Expand(cmp.Or(in.whole[component], format), component, in.tag)
	}
	etcd := in.etcd
	parts := strings.Split(format, "/")
	onMirror := format != in.defaultFormat && len(parts) >= 3 && strings.Contains(parts[0], ".")
	if onMirror {
		// The mirror is expected to have etcd's namespace beside the product's.
		_, repository, _ := strings.Cut(etcd, "/")
		etcd = strings.Join(append(parts[:len(parts)-2], repository), "/")
	}
	return Images{
		Format:       format,
		Tag:          in.tag,
		Node:         name(format, "node"),
		Pod:          name(format, "pod"),
		Deployer:     name(format, "deployer"),
		ControlPlane: name(masterFormat, "control-plane"),
		Etcd:         name(etcd, "etcd"),
		Router:       name(masterFormat, "haproxy-router"),
		Registry:     name(masterFormat, "docker-registry"),
		Console:      name(masterFormat, "web-console"),
		stock:        append(s.stockFormats(), withoutRegistry, liveFormat, format, masterFormat),
	}
}

func (s *Settings) stockFormats() (formats []string) {
	for _, r := range release.All {
		formats = append(formats, r.Sources[s.Product].ImageFormat)
	}
	return formats
}

// CarriedFormat is what becomes of the masters' image format in an upgrade to the release. The previous release's own
// format gives way to this one's, and a mirror stays.
func (s *Settings) CarriedFormat(live string) string {
	previous := s.Release.Previous()
	repository, tag := release.SplitFormat(live)
	switch {
	case sameRepository(live, previous.Sources[s.Product].ImageFormat):
		return s.images.defaultFormat
	case release.Of(tag) == previous:
		return repository + ":" + s.Release.FloatingTag()
	}
	return live
}

// sameRepository reports whether a format has the repository of a stock one, with or without its registry.
func sameRepository(format, stock string) bool {
	repository, _ := release.SplitFormat(format)
	own, _ := release.SplitFormat(stock)
	_, withoutRegistry, _ := strings.Cut(own, "/")
	return repository == own || repository == withoutRegistry
}

// Stock reports whether an image is some release of the product's own component, and not a build
// of the operator's.
func (i Images) Stock(image, component string) bool {
	repository, _ := release.SplitImage(image)
	return repository != "" && slices.ContainsFunc(i.stock, func(format string) bool {
		stock, _ := release.SplitFormat(release.Expand(format, component, "v"))
		return strings.TrimPrefix(stock, "docker.io/") == strings.TrimPrefix(repository, "docker.io/")
	})
}

// NamesImageFormat reports whether the inventory says where images come from.
func (s *Settings) NamesImageFormat() bool { return s.images.format != "" }

// NamesImages reports whether the inventory names any image, or where images come from.
func (s *Settings) NamesImages() bool {
	return s.NamesImageFormat() || s.images.masterFormat != "" || len(s.images.whole) > 0
}
