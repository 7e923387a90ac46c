package settings

import (
	"cmp"
	"strings"
	"time"

	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/templates"
)

// AddOns says which of the components that run on the cluster okdup may give a new image.
type AddOns struct {
	Router, Registry, Console bool
	// Routers are the ones that the inventory lists. Others are found by their label.
	Routers []Router
	// HealTimeout limits each wait for GlusterFS.
	HealTimeout time.Duration
	Catalog     Catalog
	New         []NewAddOn

	Streams bool
	// StreamRegistry replaces Red Hat's registry in the image streams, unless it is empty.
	StreamRegistry string
	// TemplateFolders are the folders of openshift-ansible's examples to load.
	TemplateFolders []string
}

// Router names a router's DeploymentConfig.
type Router struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (r *reader) addOns(first *inventory.Host, product templates.Product) AddOns {
	examples := first.Bool("openshift_install_examples", true)
	load := func(what string, fallback bool) bool {
		return examples && first.Bool("openshift_examples_load_"+what, fallback)
	}
	addOns := AddOns{
		Router:   first.Bool("openshift_hosted_manage_router", true),
		Registry: first.Bool("openshift_hosted_manage_registry", true),
		Console:  first.Bool("openshift_web_console_install", true),
		Streams:  load("centos", true),

		HealTimeout: r.healTimeout(first),
		Catalog:     r.catalog(first),
		New:         r.newAddOns(first),
	}
	if product == templates.Enterprise {
		addOns.Streams = load("rhel", true)
	}
	if !first.Decode("openshift_hosted_routers", &addOns.Routers) {
		addOns.Routers = []Router{{Name: "router"}}
	}
	for i := range addOns.Routers {
		addOns.Routers[i].Namespace = cmp.Or(addOns.Routers[i].Namespace, "default")
	}
	registry, _, _ := strings.Cut(first.String("oreg_url_master", first.String("oreg_url", "")), "/")
	if first.Bool("openshift_examples_modify_imagestreams", false) && strings.Contains(registry, ".") {
		addOns.StreamRegistry = registry
	}
	if load("db_templates", true) {
		addOns.TemplateFolders = append(addOns.TemplateFolders, "db-templates")
	}
	if load("quickstarts", true) {
		addOns.TemplateFolders = append(addOns.TemplateFolders, "quickstart-templates")
	}
	if load("xpaas", product == templates.Enterprise) {
		addOns.TemplateFolders = append(addOns.TemplateFolders, "xpaas-templates")
	}
	return addOns
}
