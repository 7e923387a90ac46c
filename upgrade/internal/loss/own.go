package loss

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Own is what okdup's changes to this cluster depend on.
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
}

func (c *comparison) addedByUpgrade(o *object) bool {
	switch o.Kind {
	case "ConfigMap":
		return ofNodeGroup(o) || o.ID == ID{o.Kind, facts.CatalogAPI.Namespace, "cluster-info"}
	case "Template":
		return o.Namespace == facts.ExamplesNamespace && o.annotated(examples.DigestAnnotation)
	case "ImageStream":
		keepPushes(o)
		tags := children(o.body, "spec.tags")
		foreign := slices.ContainsFunc(tags, func(tag tree) bool { return !c.defaultTag(o, tag) })
		return len(tags) > 0 && !foreign && len(child(o.body, "pushed")) == 0
	case "Job":
		return o.String() == change.MigrationJob.String()
	case "Bundle.automationbroker.io", "BundleInstance.automationbroker.io", "BundleBinding.automationbroker.io":
		// The broker's records of the catalog's instances and bindings, which are counted.
		return true
	case "ClusterRoleBinding":
		if subjects := children(o.body, "subjects"); len(subjects) == 1 && registryGrant(o, subjects[0]) {
			return true
		}
	}
	return slices.ContainsFunc(c.Objects, func(own templates.Object) bool { return o.ID == ID{own.Kind, own.Namespace, own.Name} })
}

func (c *comparison) removedByUpgrade(o *object) bool {
	switch o.Kind {
	case "Node":
		return slices.Contains(c.Remade, o.Name)
	case "DeploymentConfig", "Service", "Endpoints":
		return o.Namespace == facts.BrokerEtcd.Namespace && o.Name == facts.BrokerEtcd.Name
	}
	return false
}

func ofNodeGroup(o *object) bool {
	return o.Namespace == nodegroup.Namespace && (o.annotated(nodegroup.RecordAnnotation) || o.labelled(facts.RenderedLabel))
}

func registryGrant(binding *object, subject tree) bool {
	return text(binding.body, "roleRef.name") == "system:registry" && subjectOf(subject) == ID{"ServiceAccount", "default", "registry"}
}

// forgetUpgrade takes out of both versions of an object the fields that the upgrade sets, and leaves the rest to be compared.
func (c *comparison) forgetUpgrade(before, after *object) {
	switch after.Kind {
	case "Node":
		c.forgetNodeEdits(before, after)
	case "Deployment", "DeploymentConfig", "DaemonSet":
		c.forgetAddOnEdits(before, after)
	case "ImageStream":
		c.forgetDefaultTags(before, after)
	case "Template":
		if c.addedByUpgrade(after) && before.meta.Annotations[examples.DigestAnnotation] != after.meta.Annotations[examples.DigestAnnotation] {
			*before = *after
		}
	case "ConfigMap":
		if ofNodeGroup(after) {
			*before = *after
		} else if after.String() == facts.BrokerConfig.String() {
			forgetBrokerStorage(before)
			forgetBrokerStorage(after)
		}
	case "Namespace":
		if c.addedByUpgrade(after) && after.meta.Annotations["openshift.io/node-selector"] == "" {
			forgetAnnotation(before, after, "openshift.io/node-selector")
		}
	case "Service":
		if c.addedByUpgrade(after) {
			forgetAnnotation(before, after, "service.alpha.openshift.io/serving-cert-secret-name")
		}
	case "ClusterRoleBinding":
		removeItems(before.body, "subjects", func(subject tree) bool { return registryGrant(before, subject) })
		removeItems(after.body, "subjects", func(subject tree) bool { return registryGrant(after, subject) })
	case "SecurityContextConstraints":
		c.forgetPrivileges(before)
		c.forgetPrivileges(after)
	}
}

func forgetAnnotation(before, after *object, key string) {
	delete(before.meta.Annotations, key)
	delete(after.meta.Annotations, key)
}

// forgetPrivileges also sorts the users and groups, as reconciling does.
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
		if key, value, _ := strings.Cut(label, "="); after.labelled(key) && after.meta.Labels[key] == value {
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

func (c *comparison) defaultTag(stream *object, tag tree) bool {
	i := slices.IndexFunc(c.Streams, func(stock templates.ImageStream) bool { return stock.Name == stream.Name })
	if i < 0 || stream.Namespace != facts.ExamplesNamespace {
		return false
	}
	return slices.ContainsFunc(c.Streams[i].Tags, func(stock templates.ImageStreamTag) bool {
		return stock.Name == text(tag, "name") && stock.FromName == text(tag, "from.name")
	})
}

// forgetDefaultTags covers the tags that the upgrade added, and the source of those that it moved on.
func (c *comparison) forgetDefaultTags(before, after *object) {
	earlier := map[string]tree{}
	for _, tag := range children(before.body, "spec.tags") {
		earlier[text(tag, "name")] = tag
	}
	added := map[string]bool{}
	removeItems(after.body, "spec.tags", func(tag tree) bool {
		name := text(tag, "name")
		if !c.defaultTag(after, tag) {
			return false
		}
		if earlier[name] == nil {
			added[name] = true
			return true
		}
		remove(earlier[name], "from.name")
		remove(tag, "from.name")
		return false
	})
	removeItems(after.body, "status.tags", func(tag tree) bool { return added[text(tag, "tag")] })
}

// releasedAddOn matches an add-on's image at any build of 3.10, since the inventory may have named another at the time.
var releasedAddOn = regexp.MustCompile(`[-/](haproxy-router|docker-registry|web-console|service-catalog|(ansible|template)-service-broker):v3\.10[-.\d]*$`)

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
	for _, o := range []*object{before, after} {
		remove(o.container(), "image")
		switch o.String() {
		case "DeploymentConfig default/docker-registry":
			removeItems(o.container(), "env", legacyRegistryEnv)
			remove(o.body, "spec.strategy.rollingParams.maxSurge", "spec.strategy.rollingParams.maxUnavailable")
		case facts.CatalogAPI.String(), facts.CatalogControllers.String():
			remove(o.container(), "args", "ports", "livenessProbe", "readinessProbe")
			remove(o.body, "spec.updateStrategy", "spec.template.spec.volumes")
		case facts.TemplateBroker.String():
			remove(o.body, "spec.updateStrategy")
		}
	}
}
