package target

import (
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// AddOn is a deployed router, registry or web console, with the image that it should have.
type AddOn struct {
	facts.AddOn
	Target string
	// Managed is false where the inventory says to leave it alone.
	Managed bool
	// Custom is true where it runs an image of the operator's own.
	Custom bool
}

// Updated reports whether okdup sets the add-on's image.
func (a AddOn) Updated() bool { return a.Managed && !a.Custom }

// publishedTag matches the tags of published images, and not a private one such as v3.9.0-patched.
var publishedTag = regexp.MustCompile(`^(|latest|sha256:.*|v?\d+(\.\d+)*(-(alpha|beta|rc|\d)[\d.]*)?)$`)

// AddOns lists the deployed add-ons, each with its target image.
func (v *View) AddOns() (addOns []AddOn) {
	deployed := v.DeployedAddOns()
	if len(deployed) == 0 {
		return nil
	}
	images := v.Images()
	wanted := v.Settings.AddOns
	for _, live := range deployed {
		component, stock, managed := "web-console", images.Console, wanted.Console
		switch live.Kind {
		case facts.Router:
			component, stock, managed = "haproxy-router", images.Router, wanted.Router
		case facts.Registry:
			component, stock, managed = "docker-registry", images.Registry, wanted.Registry
		}
		place := live.Ref.String()
		now := live.Image()
		published := now == stock || images.Stock(now, component) && publishedTag.MatchString(release.TagOf(now))
		addOns = append(addOns, AddOn{
			AddOn: live, Target: v.ImageFor(place, now, stock),
			Managed: managed, Custom: !published && !v.Adopts(place, now),
		})
	}
	return addOns
}

// CatalogPart is a deployed part of the service catalog, or a broker.
type CatalogPart struct {
	*facts.Deployed
	Ref               kube.Ref
	Component, Target string
	// Left says why the part stays as it is, or is empty.
	Left string

	// goodEnough is true if its image is of the target's release, and the target asks for no exact build.
	goodEnough bool
}

// Outdated reports whether okdup sets the part's image.
func (p CatalogPart) Outdated() bool { return p.Left == "" && p.Image() != p.Target && !p.goodEnough }

var catalogParts = []struct {
	ref       kube.Ref
	component string
}{
	{facts.CatalogAPI, settings.ServiceCatalog},
	{facts.CatalogControllers, settings.ServiceCatalog},
	{facts.AnsibleBroker, settings.AnsibleBroker},
	{facts.TemplateBroker, settings.TemplateBroker},
}

// CatalogParts lists the deployed parts, in the order of their upgrade.
func (v *View) CatalogParts() (parts []CatalogPart) {
	if v.API == nil {
		return nil
	}
	images := v.Images()
	for _, known := range catalogParts {
		live := v.API.Catalog[known.ref]
		if live == nil {
			continue
		}
		part := CatalogPart{Deployed: live, Ref: known.ref, Component: known.component}
		part.Target = v.ImageFor(part.Ref.String(), live.Image(), v.Settings.CatalogImage(images, part.Component))
		part.goodEnough = !v.Exact && strings.Contains(release.TagOf(v.NameOf(live.Image())), v.Release.Name)
		part.Left = v.whyLeft(part, parts, images)
		parts = append(parts, part)
	}
	return parts
}

func (v *View) whyLeft(part CatalogPart, earlier []CatalogPart, images settings.Images) string {
	catalogStays := slices.ContainsFunc(earlier, func(p CatalogPart) bool { return p.Component == settings.ServiceCatalog && p.Left != "" })
	previous := v.Release.Previous()
	off := v.Settings.AddOns.Catalog.Off[part.Component]
	switch {
	case off != "":
		return off + " is false"
	case part.Image() != part.Target && !v.Settings.StockCatalogImage(images, part.Component, part.Image()):
		return "it runs an image of your own, " + part.Image()
	case catalogStays:
		return "the service catalog stays"
	case v.Exact && release.Of(release.TagOf(part.Image())) == previous:
		return "it is still at " + previous.Name
	case part.Ref == facts.AnsibleBroker:
		return v.API.Broker.Obstacle()
	}
	return ""
}
