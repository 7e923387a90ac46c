package loss

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Own describes what okdup itself writes to this cluster, so that those writes do not count as a loss.
type Own struct {
	// Objects are those that the upgrade creates.
	Objects []templates.Object
	// Streams are the default image streams.
	Streams []templates.ImageStream
	// Images are those that the add-ons get.
	Images []string
	// Groups has the node group of each node.
	Groups map[string]string
	// Cordoned names the nodes that okdup has cordoned now, or had when the snapshot was taken.
	Cordoned []string
	// Remade names the Nodes that okdup has a copy of, since they may be made anew.
	Remade []string
	// Drained names the workers that the upgrade had to empty.
	Drained []string
	// Render gives the groups' ConfigMaps as okdup would write them over those with this data and these records.
	Render func(data map[string]map[string]string, records map[string]string) []nodegroup.ConfigMap
	// SeveralRanges says that pods have more than one range of addresses.
	SeveralRanges bool
	// Updates counts, by DaemonSet, how often later operations may have changed its spec.
	Updates map[string]int64
	// Reconciled has the Digest of each SCC that is known to be as reconciling leaves it.
	Reconciled map[string]bool
	// SelfRegistering names the identity providers whose users are made by their first login.
	SelfRegistering []string
}

func (c *comparison) addedByUpgrade(o *object) bool {
	switch o.Kind {
	case "ConfigMap":
		if ofNodeGroup(o) && c.asRendered(o) {
			forgetRendering(o)
			return same(o.body, tree{}) && sameNotes(o, &object{})
		}
		return o.ID == ID{o.Kind, facts.CatalogAPI.Namespace, "cluster-info"}
	case "Template":
		return asLoaded(o)
	case "ImageStream":
		return c.defaultStream(o)
	case Constraints:
		return c.madeAgain(o)
	case "Job":
		return o.String() == change.MigrationJob.String()
	case "Bundle.automationbroker.io", "BundleInstance.automationbroker.io", "BundleBinding.automationbroker.io":
		// These only mirror the catalog's instances and bindings, which are reported themselves.
		return true
	case "ClusterRoleBinding":
		if subjects := children(o.body, "subjects"); len(subjects) == 1 && registryGrant(o, subjects[0]) {
			return true
		}
	}
	return c.asCreated(o)
}

func (c *comparison) removedByUpgrade(o *object) bool {
	switch o.Kind {
	case "Node":
		return slices.Contains(c.Remade, o.Name)
	case "Pod":
		return c.drained(o)
	case "DeploymentConfig", "Service", "Endpoints":
		return o.Namespace == facts.BrokerEtcd.Namespace && o.Name == facts.BrokerEtcd.Name
	}
	return false
}

// drained reports whether a pod was on a worker that the upgrade had to empty. A restore brings it back.
func (c *comparison) drained(pod *object) bool {
	return slices.Contains(c.Drained, text(pod.body, "spec.nodeName"))
}

func registryGrant(binding *object, subject tree) bool {
	return text(binding.body, "roleRef.name") == "system:registry" && subjectOf(subject) == ID{"ServiceAccount", "default", "registry"}
}

// forgetUpgrade takes out of both versions of an object the fields that the upgrade sets, and leaves the rest to be compared.
func (c *comparison) forgetUpgrade(before, after *object) {
	switch after.Kind {
	case "Node":
		c.forgetNodeEdits(before, after)
	case "Pod":
		if c.drained(before) {
			after.meta.DeletionTimestamp = before.meta.DeletionTimestamp
		}
	case "Deployment", "DeploymentConfig", "DaemonSet":
		c.forgetAddOnEdits(before, after)
	case "ImageStream":
		c.forgetDefaultTags(before, after)
	case "Template":
		if asLoaded(after) && before.meta.Annotations[examples.DigestAnnotation] != after.meta.Annotations[examples.DigestAnnotation] {
			*before = *after
		}
	case "ConfigMap":
		if ofNodeGroup(after) && c.asRendered(after) {
			forgetRendering(before)
			forgetRendering(after)
		} else if after.String() == facts.BrokerConfig.String() {
			forgetBrokerStorage(before)
			forgetBrokerStorage(after)
		}
	case "Namespace":
		if c.stockObject(after) != nil && after.meta.Annotations["openshift.io/node-selector"] == "" {
			forgetAnnotation(before, after, "openshift.io/node-selector")
		}
	case "Service":
		if c.stockObject(after) != nil {
			forgetAnnotation(before, after, servingCertAnnotation)
		}
	case "ClusterRoleBinding":
		removeItems(before.body, "subjects", func(subject tree) bool { return registryGrant(before, subject) })
		removeItems(after.body, "subjects", func(subject tree) bool { return registryGrant(after, subject) })
	case Constraints:
		if c.reconciled(after) {
			forgetReset(before, after)
		}
		c.forgetPrivileges(before)
		c.forgetPrivileges(after)
	}
}

func forgetAnnotation(before, after *object, key string) {
	delete(before.meta.Annotations, key)
	delete(after.meta.Annotations, key)
}

// forgetPrivileges removes okdup's service accounts from the privileged SCC. It also sorts the users and groups, as reconciling does.
func (c *comparison) forgetPrivileges(scc *object) {
	users := slices.DeleteFunc(texts(scc.body, "users"), func(user string) bool {
		return scc.Name == "privileged" && slices.ContainsFunc(c.Objects, func(own templates.Object) bool {
			return own.Kind == "ServiceAccount" && user == "system:serviceaccount:"+own.Namespace+":"+own.Name
		})
	})
	scc.body["users"] = slices.Sorted(slices.Values(users))
	scc.body["groups"] = slices.Sorted(slices.Values(texts(scc.body, "groups")))
}

func forgetBrokerStorage(config *object) {
	var parsed tree
	data := child(config.body, "data")
	if err := yaml.Unmarshal([]byte(text(data, facts.BrokerConfigKey)), &parsed); err == nil && parsed != nil {
		remove(parsed, "dao.type")
		data[facts.BrokerConfigKey] = parsed
	}
}

func (c *comparison) forgetNodeEdits(before, after *object) {
	for _, label := range c.groupLabels(after.Name) {
		key, value, _ := strings.Cut(label, "=")
		if after.labelled(key) && after.meta.Labels[key] == value {
			delete(before.meta.Labels, key)
			delete(after.meta.Labels, key)
		}
	}
	for _, node := range []*object{before, after} {
		delete(node.meta.Labels, templates.HoldLabel)
		if slices.Contains(c.Cordoned, node.Name) {
			remove(node.body, "spec.unschedulable")
		}
	}
}

// groupLabels are those that the sync pod gives a node, as KEY=VALUE.
func (c *comparison) groupLabels(node string) []string {
	group := c.now[ID{"ConfigMap", nodegroup.Namespace, c.Groups[node]}]
	if group == nil {
		return nil
	}
	content, _ := child(group.body, "data")["node-config.yaml"].(string)
	var config tree
	_ = yaml.Unmarshal([]byte(content), &config) // a file that does not parse gives no labels
	return strings.Split(strings.Join(texts(config, "kubeletArguments.node-labels"), ","), ",")
}

// releasedAddOn matches an add-on's image at any build of 3.10, since the inventory may have named another at the time.
var releasedAddOn = regexp.MustCompile(`[-/](haproxy-router|docker-registry|web-console|service-catalog|(ansible|template)-service-broker):` +
	regexp.QuoteMeta(release.Default.FloatingTag()) + `[-.\d]*$`)

// legacyRegistryEnv is what the upgrade takes from a registry that predates service accounts.
func legacyRegistryEnv(variable tree) bool {
	return slices.Contains(facts.LegacyRegistryEnv, text(variable, "name"))
}

func (c *comparison) forgetAddOnEdits(before, after *object) {
	if after.String() == facts.AnsibleBroker.String() && after.annotated(facts.StoppedAnnotation) {
		forgetAnnotation(before, after, facts.StoppedAnnotation)
		remove(before.body, "spec.replicas")
		remove(after.body, "spec.replicas")
	}
	image := text(after.container(), "image")
	if image == text(before.container(), "image") || !slices.Contains(c.Images, image) && !releasedAddOn.MatchString(image) {
		return
	}
	remove(before.container(), "image")
	remove(after.container(), "image")
	switch after.String() {
	case "DeploymentConfig default/docker-registry":
		forgetRegistryEdits(before, after)
	case facts.CatalogAPI.String(), facts.CatalogControllers.String():
		forgetCatalogEdits(before, after)
		forgetRollingUpdate(before, after)
	case facts.TemplateBroker.String():
		forgetRollingUpdate(before, after)
	}
}

func forgetRegistryEdits(before, after *object) {
	if !slices.ContainsFunc(children(after.container(), "env"), legacyRegistryEnv) {
		removeItems(before.container(), "env", legacyRegistryEnv)
	}
	const surge, unavailable = "spec.strategy.rollingParams.maxSurge", "spec.strategy.rollingParams.maxUnavailable"
	if get(after.body, surge) == json.Number("0") && text(after.body, unavailable) == "100%" {
		remove(before.body, surge, unavailable)
		remove(after.body, surge, unavailable)
	}
}
