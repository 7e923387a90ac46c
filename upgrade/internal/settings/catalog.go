package settings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/templates"
)

// The components of the service catalog, as their images name them.
const (
	ServiceCatalog = "service-catalog"
	AnsibleBroker  = "ansible-service-broker"
	TemplateBroker = "template-service-broker"
)

// originBroker is the one image of OKD's that is not published with the others.
const originBroker = "docker.io/ansibleplaybookbundle/origin-ansible-service-broker:${version}"

// Catalog is what the inventory says about the service catalog and its brokers, should they be deployed.
type Catalog struct {
	// Off names, by component, the variable that says to leave it alone.
	Off              map[string]string
	AsyncBindings    bool
	MigrationTimeout time.Duration

	images map[string]string
}

// CatalogSwitches are the variables that leave each component alone when they are false.
var CatalogSwitches = map[string]string{
	ServiceCatalog: "openshift_enable_service_catalog",
	AnsibleBroker:  "ansible_service_broker_install",
	TemplateBroker: "template_service_broker_install",
}

func (r *reader) catalog(first *inventory.Host) Catalog {
	const timeout = "asb_migration_timeout"
	seconds := first.Int(timeout, 600)
	if seconds < 1 || seconds > aWeek {
		r.refuse("setting", first.Where(timeout), fmt.Sprintf("%s is %d", timeout, seconds),
			fmt.Sprintf("set it to a number of seconds from 1 to %d", aWeek))
	}
	catalog := Catalog{
		Off:              map[string]string{},
		AsyncBindings:    first.Bool("openshift_service_catalog_async_bindings_enabled", true),
		MigrationTimeout: time.Duration(seconds) * time.Second,
	}
	for component, own := range CatalogSwitches {
		for _, variable := range []string{own, CatalogSwitches[ServiceCatalog]} {
			if !first.Bool(variable, true) {
				catalog.Off[component] = variable
			}
		}
	}
	image := func(component, variable string) string {
		return r.image(first, variable, ruleIf(catalog.Off[component] == ""))
	}
	catalog.images = map[string]string{
		ServiceCatalog: image(ServiceCatalog, "openshift_service_catalog_image"),
		AnsibleBroker:  image(AnsibleBroker, "ansible_service_broker_image"),
		TemplateBroker: image(TemplateBroker, "template_service_broker_image"),
	}
	return catalog
}

// CatalogImage is the release's image of a component of the catalog.
func (s *Settings) CatalogImage(images Images, component string) string {
	format := images.Format
	if component == AnsibleBroker && s.Product == templates.Origin && strings.HasSuffix(s.images.defaultFormat, format) {
		format = originBroker
	}
	return release.Expand(cmp.Or(s.AddOns.Catalog.images[component], format), component, images.Tag)
}

// StockCatalogImage reports whether okdup may replace an image: it is the product's, or the inventory names its successor.
func (s *Settings) StockCatalogImage(images Images, component, image string) bool {
	images.stock = append([]string{originBroker}, images.stock...)
	return s.AddOns.Catalog.images[component] != "" || images.Stock(image, component)
}
