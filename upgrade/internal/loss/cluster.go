package loss

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// OwnIn works out, without the API, what okdup itself writes to this cluster. cordoned names the nodes that okdup had
// cordoned when the snapshot was taken.
func OwnIn(c *target.View, cordoned []string) (Own, error) {
	images := c.Images()
	own, err := stock(c.Settings.Product, c.Settings.AddOns.StreamRegistry)
	own.Images = []string{images.Router, images.Registry, images.Console}
	for _, component := range []string{settings.ServiceCatalog, settings.AnsibleBroker, settings.TemplateBroker} {
		own.Images = append(own.Images, c.Settings.CatalogImage(images, component))
	}
	for _, later := range c.Journal.ImageChanges() {
		own.Images = slices.AppendSeq(own.Images, maps.Values(later.OldDigests))
	}
	own.Cordoned = slices.Concat(cordoned, c.Journal.Hosts(journal.Cordoned))
	own.Groups = map[string]string{}
	everCordoned := c.Journal.EverCordoned()
	for _, h := range c.Nodes() {
		name := h.Kubelet.NodeName
		own.Groups[name] = h.Group
		if h.Worker() && slices.Contains(everCordoned, name) {
			own.Drained = append(own.Drained, name)
		}
		if c.Journal.FirstSavedNode(name) != nil {
			own.Remade = append(own.Remade, name)
		}
	}
	live := c.Live()
	// Render the groups as the upgrade did, for a cluster that was not upgraded yet.
	live.Upgraded = false
	own.SeveralRanges = live.SeveralRanges
	own.Render = func(data map[string]map[string]string, records map[string]string) []nodegroup.ConfigMap {
		live.ConfigMaps, live.Records = data, records
		groups, _ := c.Settings.Groups.Render(live) // the findings are about rolling them out
		return groups
	}
	own.Updates = specChanges(c.Journal.ImageChanges(), c.FirstMaster().DaemonSets())
	own.SelfRegistering = selfRegistering(c.FirstMaster().ControlPlane.Config)
	own.Reconciled = map[string]bool{}
	return own, err
}

// specChanges counts, by DaemonSet, how often the journal's updates and later upgrades may have changed its spec.
func specChanges(updates []journal.Images, sets []kube.Ref) map[string]int64 {
	changes := map[string]int64{}
	for _, update := range updates {
		for _, set := range sets {
			if update.Before[set.String()] != "" {
				changes[set.Name]++
			}
			if slices.Contains(update.Prioritised, set.String()) {
				changes[set.Name]++
			}
			// The update switches it to OnDelete, and back.
			if slices.Contains(update.Rolling, set.Name) {
				changes[set.Name] += 2
			}
		}
	}
	return changes
}

// selfRegistering names the identity providers whose users a login would create again. That leaves out the mapping methods
// "lookup", where an administrator makes the users, and "generate", which may choose another name next time.
func selfRegistering(config *yamledit.Document) (providers []string) {
	for i := 0; ; i++ {
		provider := fmt.Sprint("oauthConfig.identityProviders.", i)
		if !config.Has(yamledit.At(provider)) {
			return providers
		}
		if slices.Contains([]string{"", "claim", "add"}, config.Text(yamledit.At(provider+".mappingMethod"))) {
			providers = append(providers, config.Text(yamledit.At(provider+".name")))
		}
	}
}

// stock is the part of Own that is the same on every cluster of a product.
func stock(product templates.Product, streamRegistry string) (Own, error) {
	// The options shape only the DaemonSets' specs, which are not compared.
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
