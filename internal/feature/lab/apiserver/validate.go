package apiserver

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func (w write) validate() error {
	var found problems
	object := w.object
	w.validateName(&found)
	found.metadata("metadata", object.Map("metadata"), w.old.Map("metadata"))
	switch w.resource {
	case Pods:
		w.validatePod(&found)
	case DaemonSets, Deployments, ReplicaSets, StatefulSets, ReplicationControllers, DeploymentConfigs:
		w.validateWorkload(&found)
	case ConfigMaps, Secrets:
		for _, key := range sortedKeys(object.Map("data")) {
			found.each("data["+key+"]", key, validation.IsConfigMapKey(key))
		}
	case Services:
		if len(object.List("spec", "ports")) == 0 && object.Str("spec", "clusterIP") != "None" && object.Str("spec", "type") != "ExternalName" {
			found.required("spec.ports")
		}
		w.immutable(&found, "field is immutable", "spec", "clusterIP")
	case Jobs:
		found.oneOf("spec.template.spec.restartPolicy", object.Str("spec", "template", "spec", "restartPolicy"), "OnFailure", "Never")
	case DisruptionBudgets:
		w.validateBudget(&found)
	case CSRs:
		request, _ := base64.StdEncoding.DecodeString(object.Str("spec", "request")) // conform has checked it
		if _, err := pki.ParseRequest(request); err != nil {
			found.invalid("spec.request", "", err.Error())
		}
	case RoleBindings, ClusterRoleBindings:
		w.validateBinding(&found)
	case ImageStreams:
		for _, tag := range object.List("spec", "tags") {
			if from := tag.Map("from"); from != nil {
				field := "spec.tags[" + tag.Str("name") + "].from"
				found.oneOf(field+".kind", from.Kind(), "DockerImage", "ImageStreamImage", "ImageStreamTag")
				if from.Str("name") == "" {
					found.required(field + ".name")
				}
				if from.Kind() == "DockerImage" && !w.mayImport(from.Str("name")) {
					found.add(field+".name", "FieldValueForbidden", "Forbidden: the registry of "+from.Str("name")+" is not allowed by whitelist")
				}
			}
		}
	case SCCs:
		for _, strategy := range []string{"runAsUser", "seLinuxContext"} {
			if object.Str(strategy, "type") == "" {
				found.required(strategy + ".type")
			}
		}
	}
	return found.err(w.resource, object.Name())
}

func (p *problems) each(field string, value any, reasons []string) {
	for _, reason := range reasons {
		p.invalid(field, value, reason)
	}
}

func (p *problems) oneOf(field, value string, supported ...string) {
	if !slices.Contains(supported, value) {
		p.add(field, "FieldValueNotSupported", fmt.Sprintf("Unsupported value: %q: supported values: %s", value, strings.Join(supported, ", ")))
	}
}

func (w write) immutable(found *problems, why string, path ...string) {
	if w.old != nil && !reflect.DeepEqual(w.object.Get(path...), w.old.Get(path...)) {
		found.invalid(strings.Join(path, "."), w.object.Get(path...), why)
	}
}

func (w write) validateName(found *problems) {
	name, r := w.object.Name(), w.resource
	switch {
	case w.old != nil:
	case name == "":
		found.add("metadata.name", "FieldValueRequired", "Required value: name or generateName is required")
	case r == Namespaces || r == Services:
		found.each("metadata.name", name, validation.IsDNS1123Label(name))
	case r.Group() == rbacGroup || r == CSRs || r == Users || r == Groups || r == APIServices || r == ImageStreams:
		if strings.ContainsAny(name, "/%") || name == "." || name == ".." {
			found.invalid("metadata.name", name, "may not be '.' or '..', or contain '/' or '%'")
		}
	default:
		found.each("metadata.name", name, validation.IsDNS1123Subdomain(name))
	}
}

// metadata checks only the labels and annotations that old does not have: the rest passed before.
func (p *problems) metadata(field string, meta, old Object) {
	p.labels(field+".labels", meta.Map("labels"), old.Map("labels"))
	for key := range meta.Map("annotations") {
		if old.Get("annotations", key) == nil {
			p.each(field+".annotations", key, validation.IsQualifiedName(strings.ToLower(key)))
		}
	}
}

func (p *problems) labels(field string, set, old Object) {
	for _, key := range sortedKeys(set) {
		if set[key] != old[key] {
			p.each(field, key, validation.IsQualifiedName(key))
			p.each(field, set[key], validation.IsValidLabelValue(set.Str(key)))
		}
	}
}

func (w write) validatePod(found *problems) {
	spec := w.object.Map("spec")
	for i, container := range spec.List("containers") {
		// A template may hold a blank image for a trigger to fill in; a pod may not.
		if image := container.Str("image"); image != strings.TrimSpace(image) {
			found.invalid(fmt.Sprintf("spec.containers[%d].image", i), image, "must not have leading or trailing whitespace")
		}
	}
	if w.old == nil {
		found.podSpec("spec", spec)
		return
	}
	if !reflect.DeepEqual(fixedPart(spec), fixedPart(w.old.Map("spec"))) {
		found.add("spec", "FieldValueForbidden", "Forbidden: pod updates may not change fields other than `spec.containers[*].image`, "+
			"`spec.initContainers[*].image`, `spec.activeDeadlineSeconds` or `spec.tolerations` (only additions to existing tolerations)")
	}
}

func fixedPart(podSpec Object) Object {
	fixed := podSpec.Clone()
	fixed.Remove("activeDeadlineSeconds")
	fixed.Remove("tolerations")
	for _, container := range fixed.Containers() {
		container.Remove("image")
	}
	return fixed
}

func (p *problems) podSpec(field string, spec Object) {
	if len(spec.List("containers")) == 0 {
		p.required(field + ".containers")
	}
	p.labels(field+".nodeSelector", spec.Map("nodeSelector"), nil)
	p.uniqueNames(field+".volumes", spec.List("volumes"))
	p.uniqueNames(field+".containers", spec.Containers())
	for i, container := range spec.Containers() {
		p.container(fmt.Sprintf("%s.containers[%d]", field, i), container, spec)
	}
	for i, toleration := range spec.List("tolerations") {
		if toleration.Str("key") == "" && toleration.Str("operator") != "Exists" {
			p.invalid(fmt.Sprintf("%s.tolerations[%d].operator", field, i), toleration.Str("operator"), "operator must be Exists when `key` is empty")
		}
	}
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	if affinity := spec.Map("affinity", "nodeAffinity", required); affinity != nil {
		field += ".affinity.nodeAffinity." + required + ".nodeSelectorTerms"
		terms := affinity.List("nodeSelectorTerms")
		if len(terms) == 0 {
			p.required(field)
		}
		for i, term := range terms {
			if selector, err := ParseSelector(term); err != nil {
				p.invalid(fmt.Sprintf("%s[%d]", field, i), term, err.Error())
			} else if selector.Empty() {
				p.required(fmt.Sprintf("%s[%d].matchExpressions", field, i))
			}
		}
	}
}

func (p *problems) uniqueNames(field string, list []Object) {
	for i, item := range list {
		name, field := item.Str("name"), fmt.Sprintf("%s[%d].name", field, i)
		p.each(field, name, validation.IsDNS1123Label(name))
		if named(list[:i], name) != nil {
			p.add(field, "FieldValueDuplicate", fmt.Sprintf("Duplicate value: %q", name))
		}
	}
}

func (p *problems) container(field string, container, pod Object) {
	if container.Str("image") == "" {
		p.required(field + ".image")
	}
	paths := map[string]bool{}
	for i, mount := range container.List("volumeMounts") {
		field, path := fmt.Sprintf("%s.volumeMounts[%d]", field, i), mount.Str("mountPath")
		if named(pod.List("volumes"), mount.Str("name")) == nil {
			p.add(field+".name", "FieldValueNotFound", fmt.Sprintf("Not found: %q", mount.Str("name")))
		}
		if path == "" {
			p.required(field + ".mountPath")
		} else if paths[path] {
			p.invalid(field+".mountPath", path, "must be unique")
		}
		paths[path] = true
	}
	for i, port := range container.List("ports") {
		field, number := fmt.Sprintf("%s.ports[%d].containerPort", field, i), port.Int("containerPort")
		p.each(field, number, validation.IsValidPortNum(number))
		if pod.Bool("hostNetwork") && port.Int("hostPort") != number {
			p.invalid(field, number, "must match `hostPort` when `hostNetwork` is true")
		}
	}
	for _, kind := range []string{"limits", "requests"} {
		for name, amount := range container.Map("resources", kind) {
			if _, err := resource.ParseQuantity(fmt.Sprint(amount)); err != nil {
				p.invalid(field+".resources."+kind+"["+name+"]", amount, err.Error())
			}
		}
	}
}

func (w write) validateWorkload(found *problems) {
	spec := w.object.Map("spec")
	if spec.Int("replicas") < 0 {
		found.invalid("spec.replicas", spec["replicas"], "must be greater than or equal to 0")
	}
	template := spec.Map("template")
	if w.old == nil || !reflect.DeepEqual(template, w.old.Map("spec", "template")) {
		found.metadata("spec.template.metadata", template.Map("metadata"), nil)
		found.podSpec("spec.template.spec", template.Map("spec"))
		found.oneOf("spec.template.spec.restartPolicy", template.Str("spec", "restartPolicy"), "Always")
	}
	if selector, err := WorkloadSelector(w.object); err != nil {
		found.invalid("spec.selector", spec["selector"], err.Error())
	} else if selector.Empty() {
		found.required("spec.selector")
	} else if !selector.Matches(template.LabelSet()) {
		found.invalid("spec.template.metadata.labels", template.Labels(), "`selector` does not match template `labels`")
	}
	if !w.oldWorkloadAPI() {
		w.immutable(found, "field is immutable", "spec", "selector")
	}
	switch w.resource {
	case DaemonSets:
		found.oneOf("spec.updateStrategy.type", spec.Str("updateStrategy", "type"), "RollingUpdate", "OnDelete")
		if spec.Str("updateStrategy", "type") == "RollingUpdate" {
			found.rolling("spec.updateStrategy.rollingUpdate", spec.Map("updateStrategy", "rollingUpdate"))
		}
	case Deployments:
		found.oneOf("spec.strategy.type", spec.Str("strategy", "type"), "RollingUpdate", "Recreate")
		if rolling := spec.Map("strategy", "rollingUpdate"); spec.Str("strategy", "type") == "RollingUpdate" {
			found.rolling("spec.strategy.rollingUpdate", rolling)
		} else if rolling != nil {
			found.add("spec.strategy.rollingUpdate", "FieldValueForbidden", "Forbidden: may not be specified when strategy `type` is 'Recreate'")
		}
	case DeploymentConfigs:
		found.oneOf("spec.strategy.type", spec.Str("strategy", "type"), "Rolling", "Recreate", "Custom")
		if spec.Str("strategy", "type") == "Rolling" {
			found.rolling("spec.strategy.rollingParams", spec.Map("strategy", "rollingParams"))
		}
	}
}

// WorkloadSelector returns the selector by which a workload knows its pods.
func WorkloadSelector(workload Object) (labels.Selector, error) {
	selector := workload.Map("spec", "selector")
	if kind := workload.Kind(); kind == ReplicationControllers.Kind || kind == DeploymentConfigs.Kind {
		selector = Object{"matchLabels": selector}
	}
	return ParseSelector(selector)
}

func (p *problems) count(field string, value any) int {
	if value == nil {
		return 0
	}
	count, err := Scale(value, 100, true)
	if err != nil {
		p.invalid(field, value, err.Error())
		return 1
	} else if count < 0 {
		p.invalid(field, value, "must be greater than or equal to 0")
	}
	return count
}

func (p *problems) rolling(field string, rolling Object) {
	unavailable, surge := p.count(field+".maxUnavailable", rolling["maxUnavailable"]), p.count(field+".maxSurge", rolling["maxSurge"])
	if unavailable == 0 && surge == 0 {
		p.invalid(field+".maxUnavailable", rolling["maxUnavailable"], "may not be 0 when `maxSurge` is 0")
	}
}

func (w write) validateBudget(found *problems) {
	spec := w.object.Map("spec")
	found.count("spec.minAvailable", spec["minAvailable"])
	found.count("spec.maxUnavailable", spec["maxUnavailable"])
	if spec["minAvailable"] != nil && spec["maxUnavailable"] != nil {
		found.invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set")
	}
	if _, err := ParseSelector(spec.Map("selector")); err != nil {
		found.invalid("spec.selector", spec["selector"], err.Error())
	}
	w.immutable(found, "updates to poddisruptionbudget spec are forbidden.", "spec")
}

func (w write) validateBinding(found *problems) {
	role := w.object.Map("roleRef")
	found.oneOf("roleRef.apiGroup", role.Str("apiGroup"), rbacGroup)
	if w.resource == RoleBindings {
		found.oneOf("roleRef.kind", role.Kind(), "Role", "ClusterRole")
	} else {
		found.oneOf("roleRef.kind", role.Kind(), "ClusterRole")
	}
	if role.Str("name") == "" {
		found.required("roleRef.name")
	}
	w.immutable(found, "cannot change roleRef", "roleRef")
	for i, subject := range w.object.List("subjects") {
		field := fmt.Sprintf("subjects[%d]", i)
		found.oneOf(field+".kind", subject.Kind(), "ServiceAccount", "User", "Group")
		if subject.Str("name") == "" {
			found.required(field + ".name")
		}
		if subject.Kind() == "ServiceAccount" {
			found.oneOf(field+".apiGroup", subject.Str("apiGroup"), "")
			if w.resource == ClusterRoleBindings && subject.Str("namespace") == "" {
				found.required(field + ".namespace")
			}
		}
	}
}
