package loss

import (
	"errors"
	"slices"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// OwnIn needs no API. cordoned names the nodes that okdup had cordoned when the snapshot was taken.
func OwnIn(c *facts.Cluster, cordoned []string) (Own, error) {
	images := c.Images()
	own, err := stock(c.Settings.Product, c.Settings.AddOns.StreamRegistry)
	own.Images = []string{images.Router, images.Registry, images.Console}
	for _, component := range []string{settings.ServiceCatalog, settings.AnsibleBroker, settings.TemplateBroker} {
		own.Images = append(own.Images, c.Settings.CatalogImage(images, component))
	}
	own.Cordoned = slices.Concat(cordoned, c.Journal.Hosts(journal.Cordoned))
	own.Groups = map[string]string{}
	for _, h := range c.Nodes() {
		name := h.Kubelet.NodeName
		own.Groups[name] = h.Group
		if c.Journal.FirstSavedNode(name) != nil {
			own.Remade = append(own.Remade, name)
		}
	}
	return own, err
}

// stock is the part of Own that is the same on every cluster of a product.
func stock(product templates.Product, streamRegistry string) (Own, error) {
	// Only the names matter.
	options := templates.DaemonSetOptions{Product: product, Image: "node", DNSDomain: "cluster.local"}
	sync, syncErr := templates.Sync(options)
	sdn, sdnErr := templates.SDN(options)
	proxy, proxyErr := templates.ProxyAndDNS(options)
	vSphere, vSphereErr := templates.VSphereAccess()
	catalog, broker, catalogErr := templates.CatalogAdditions()
	streams, streamsErr := templates.ImageStreams(product, streamRegistry)
	own := Own{Objects: slices.Concat(sync, sdn, proxy, vSphere, catalog, broker), Streams: streams}
	return own, errors.Join(syncErr, sdnErr, proxyErr, vSphereErr, catalogErr, streamsErr)
}
