package catalog

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var (
	components = []string{"control-plane", "node", "pod", "deployer", "haproxy-router", "docker-registry", "web-console",
		"service-catalog", "template-service-broker", "ansible-service-broker"}
	etcdTag    = regexp.MustCompile(`^v?(3\.[123]\.\d+)$`)
	releaseTag = regexp.MustCompile(`^v3\.(9|10)(\.\d+)?$`)
)

// Registry stands for every registry that the cluster can reach.
type Registry struct {
	product blueprint.Product
	login   *blueprint.Login
	// repositories maps each known image name, without a tag, to its component.
	repositories map[string]string
	// ownTags holds the images that the inventory names with a tag of its own choosing.
	ownTags              map[string]bool
	hasNewer, hasRebuilt atomic.Bool
	// ownQuay says that quay.io has every release, since the inventory relies on it.
	ownQuay bool
}

// NewRegistry serves the product's stock images, and the same under the inventory's own names.
func NewRegistry(c *blueprint.Cluster) *Registry {
	r := &Registry{product: c.Product, login: c.Login, repositories: map[string]string{}, ownTags: map[string]bool{}}
	r.add(c.Product.ImageFormat, "")
	// OKD's Ansible broker was published apart from the rest.
	delete(r.repositories, "docker.io/openshift/origin-ansible-service-broker")
	r.add("ansibleplaybookbundle/origin-ansible-service-broker", "ansible-service-broker")
	r.add(c.ImageFormatAt(blueprint.LastRelease), "")
	r.add(c.Product.Registry(blueprint.LastRelease)+"/"+c.Product.ImageFormat, "")
	delete(r.repositories, quayImages+"ansible-service-broker")
	r.ownQuay = namesQuay(c)
	r.add("quay.io/coreos/etcd", "etcd")
	if c.Product.Enterprise {
		for _, host := range []string{"registry.access.redhat.com/", "registry.redhat.io/"} {
			r.add(host+c.Product.ImageFormat, "")
			r.add(host+"rhel7/etcd", "etcd")
		}
	}
	for image, component := range c.OwnImages {
		r.add(image, component)
		if mirror := path.Dir(path.Dir(image)); component == "" && mirror != "." {
			r.add(mirror+"/coreos/etcd", "etcd")
			r.add(mirror+"/rhel7/etcd", "etcd")
		}
	}
	return r
}

func (r *Registry) add(image, component string) {
	if component == "" {
		for _, each := range components {
			r.add(strings.ReplaceAll(image, "${component}", each), each)
		}
		return
	}
	name := docker.Normalize(strings.ReplaceAll(image, "${version}", "v"+r.product.New))
	repository, _ := splitTag(name)
	r.repositories[repository] = component
	r.ownTags[name] = strings.ContainsAny(path.Base(image), ":@")
}

func splitTag(name string) (repository, tag string) {
	dir, base := path.Split(name)
	if i := strings.IndexAny(base, ":@"); i >= 0 {
		return dir + base[:i], base[i+1:]
	}
	return name, ""
}

// Pull finds an image by its full name.
func (r *Registry) Pull(name string) (*docker.Image, error) {
	if IsGlusterImage(name) {
		return glusterServer().Identify(name), nil
	}
	if image := r.containerImage(name); image != nil {
		return image.Identify(name), nil
	}
	repository, tag := splitTag(name)
	component, known := r.repositories[repository]
	if !known {
		return nil, fmt.Errorf("repository %s not found: does not exist or no pull access", repository)
	}
	if image := r.withDigest(name, component, tag); image != nil {
		return image, nil
	}
	version := r.version(name, component, tag)
	if version == "" || r.predatesQuay(name) {
		return nil, fmt.Errorf("manifest for %s not found", name)
	}
	push := usualPush
	if version == r.product.Last && r.hasRebuilt.Load() {
		push = rebuiltPush
	}
	image := build(name, component, version, push)
	// The inventory's own digest stands for the usual image.
	if strings.Contains(name, "@") {
		image.Digest = tag
	}
	return image, nil
}

// withDigest finds an image that has been pushed, whether a tag still leads to it or not.
func (r *Registry) withDigest(name, component, digest string) *docker.Image {
	if !strings.Contains(name, "@") {
		return nil
	}
	for _, version := range []string{r.product.Old, r.product.New, Newer(r.product), r.product.Last} {
		for _, push := range []string{earlierPush, usualPush, rebuiltPush} {
			if image := build(name, component, version, push); image.Digest == digest {
				return image
			}
		}
	}
	return nil
}

const versionLabel = "version"

// build makes a component's image. Its digest is the same under every name.
func build(name, component, version, push string) *docker.Image {
	image := &docker.Image{Name: name, Labels: map[string]string{versionLabel: version, pushLabel: push}}
	openshift := []vfs.Entry{
		proc.Binary("/usr/bin/openshift", "openshift", version), proc.Binary("/usr/bin/oc", "oc", version), proc.Binary("/usr/bin/hyperkube", "hyperkube", version),
	}
	switch component {
	case "etcd":
		image.Files, image.Cmd = etcdFiles("/usr/local/bin", version), []string{"etcd"}
	case "control-plane":
		image.Files, image.Entrypoint = openshift, []string{"/usr/bin/openshift"}
	case "deployer":
		image.Files, image.Entrypoint = []vfs.Entry{proc.Binary("/usr/bin/openshift-deploy", "openshift-deploy", version)}, []string{"/usr/bin/openshift-deploy"}
	case "node":
		image.Files = slices.Concat(openshift, ovsFiles(), cniFiles(version), []vfs.Entry{
			proc.Binary("/usr/bin/openshift-node-config", "openshift-node-config", version), vfs.Dir("/etc/openvswitch", 0o755),
		})
		image.Env, image.Entrypoint = []string{"KUBECONFIG=/etc/origin/node/node.kubeconfig"}, []string{"/usr/bin/openshift"}
	default:
		image.Files, image.Entrypoint = []vfs.Entry{proc.Binary("/usr/bin/"+component, "daemon", version)}, []string{"/usr/bin/" + component}
	}
	return image.Identify(component + " " + version + "-" + push)
}

// version is that of the programs in the image, or "" if the tag does not exist.
func (r *Registry) version(name, component, tag string) string {
	if component == "etcd" {
		if match := etcdTag.FindStringSubmatch(tag); match != nil {
			return match[1]
		} else if r.ownTags[name] {
			return EtcdVersion
		}
		return ""
	}
	if newer := Newer(r.product); tag == "v"+newer && r.hasNewer.Load() {
		return newer
	}
	match := releaseTag.FindStringSubmatch(tag)
	switch {
	case lastTag.MatchString(tag):
		return r.product.Last
	case match == nil && r.ownTags[name]:
		return r.product.New
	// OKD published each release once, as .0.
	case match == nil, !r.product.Enterprise && match[2] != "" && match[2] != ".0" && !r.ownTags[name]:
		return ""
	case match[1] == "10":
		return r.product.New
	case component == "control-plane":
		return ""
	}
	return r.product.Old
}

// IsOpenShiftImage says whether a name looks like that of one of OpenShift's own images, or is blank.
func IsOpenShiftImage(image string) bool {
	base := path.Base(image)
	return strings.TrimSpace(image) == "" || strings.HasPrefix(base, "origin-") || strings.HasPrefix(base, "ose-")
}
