package apiserver

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strings"
)

// setDefaults fills in what the writer left out, so that what is read back is not what was sent.
func (w write) setDefaults() {
	object := w.object
	switch w.resource {
	case Pods:
		defaultPodSpec(object.Map("spec"))
		object.setDefault("Pending", "status", "phase")
	case Namespaces:
		object.setDefault([]string{"openshift.io/origin", "kubernetes"}, "spec", "finalizers")
		object.setDefault("Active", "status", "phase")
	case Nodes:
		object.setDefault(object.Name(), "spec", "externalID")
	case Secrets:
		object.setDefault("Opaque", "type")
		for key, text := range object.StringMap("stringData") {
			object.Set(base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
		object.Remove("stringData")
	case Services:
		object.setDefault("ClusterIP", "spec", "type")
		object.setDefault("None", "spec", "sessionAffinity")
		for _, port := range object.List("spec", "ports") {
			port.setDefault("TCP", "protocol")
			port.setDefault(port["port"], "targetPort")
		}
	case CSRs:
		if w.old == nil {
			object.Set(w.user.Name, "spec", "username")
			object.Set(w.user.Groups, "spec", "groups")
			object.setDefault([]string{"digital signature", "key encipherment"}, "spec", "usages")
		}
	case RoleBindings, ClusterRoleBindings:
		object.setDefault(rbacGroup, "roleRef", "apiGroup")
		for _, subject := range object.List("subjects") {
			if subject.Kind() != "ServiceAccount" {
				subject.setDefault(rbacGroup, "apiGroup")
			}
		}
	case DaemonSets, Deployments, ReplicaSets, StatefulSets, ReplicationControllers, DeploymentConfigs:
		w.defaultWorkload()
	case SCCs:
		if w.release == "3.11" {
			object.setDefault(true, "allowPrivilegeEscalation")
		}
	case ImageStreams:
		w.defaultImageStream()
	case APIServices:
		if object.Get("spec", "service") == nil {
			object.SetCondition("Available", "True", "Local", "Local APIServices are always available")
		}
	}
}

// oldWorkloadAPI reports whether the writer speaks a version from before
// selectors became required and immutable.
func (w write) oldWorkloadAPI() bool {
	return w.apiVersion != "apps/v1" && w.apiVersion != "apps/v1beta2"
}

func (w write) defaultWorkload() {
	w.object.setDefault(Object{}, "spec")
	spec := w.object.Map("spec")
	defaultPodSpec(spec.Map("template", "spec"))
	if podLabels := spec.Get("template", "metadata", "labels"); podLabels != nil && w.oldWorkloadAPI() {
		if w.resource == ReplicationControllers || w.resource == DeploymentConfigs {
			spec.setDefault(podLabels, "selector")
		} else {
			spec.setDefault(Object{"matchLabels": podLabels}, "selector")
		}
		if w.resource != DeploymentConfigs {
			w.object.setDefault(podLabels, "metadata", "labels")
		}
	}
	switch w.resource {
	case DaemonSets:
		w.defaultDaemonSet(spec)
	case DeploymentConfigs:
		spec.setDefault(0, "replicas")
		spec.setDefault([]Object{{"type": "ConfigChange"}}, "triggers")
		if spec.setDefault("Rolling", "strategy", "type"); spec.Str("strategy", "type") == "Rolling" {
			spec.setDefault("25%", "strategy", "rollingParams", "maxUnavailable")
			spec.setDefault("25%", "strategy", "rollingParams", "maxSurge")
			spec.setDefault(600, "strategy", "rollingParams", "timeoutSeconds")
		}
		w.object.setDefault(0, "status", "latestVersion")
	case Deployments:
		var step any = "25%"
		if w.apiVersion == "extensions/v1beta1" {
			step = 1
		}
		if spec.setDefault("RollingUpdate", "strategy", "type"); spec.Str("strategy", "type") == "RollingUpdate" {
			spec.setDefault(step, "strategy", "rollingUpdate", "maxUnavailable")
			spec.setDefault(step, "strategy", "rollingUpdate", "maxSurge")
		}
		fallthrough
	default:
		spec.setDefault(1, "replicas")
	}
}

func (w write) defaultDaemonSet(spec Object) {
	strategy := "RollingUpdate"
	if w.oldWorkloadAPI() {
		strategy = "OnDelete"
	}
	if spec.setDefault(strategy, "updateStrategy", "type"); spec.Str("updateStrategy", "type") == "RollingUpdate" {
		spec.setDefault(1, "updateStrategy", "rollingUpdate", "maxUnavailable")
	}
	spec.setDefault(10, "revisionHistoryLimit")
	generation := w.old.Int("spec", "templateGeneration")
	if !reflect.DeepEqual(spec["template"], w.old.Get("spec", "template")) {
		generation++
	}
	spec.Set(generation, "templateGeneration")
	for _, count := range []string{"currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"} {
		w.object.setDefault(0, "status", count)
	}
}

func defaultPodSpec(spec Object) {
	if spec == nil {
		return
	}
	spec.setDefault("Always", "restartPolicy")
	spec.setDefault("ClusterFirst", "dnsPolicy")
	spec.setDefault("default-scheduler", "schedulerName")
	spec.setDefault(30, "terminationGracePeriodSeconds")
	spec.setDefault(Object{}, "securityContext")
	spec.setDefault(spec["serviceAccount"], "serviceAccountName")
	spec.Set(spec["serviceAccountName"], "serviceAccount")
	for _, volume := range spec.List("volumes") {
		if hostPath := volume.Map("hostPath"); hostPath != nil {
			hostPath.setDefault("", "type")
		}
		for _, source := range []string{"secret", "configMap"} {
			if volume.Map(source) != nil {
				volume.setDefault(0o644, source, "defaultMode")
			}
		}
	}
	for _, container := range spec.Containers() {
		defaultContainer(container, spec.Bool("hostNetwork"))
	}
}

func defaultContainer(container Object, hostNetwork bool) {
	image := container.Str("image")
	if name := image[strings.LastIndex(image, "/")+1:]; strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":") && strings.TrimSpace(name) != "" {
		container.setDefault("Always", "imagePullPolicy")
	}
	container.setDefault("IfNotPresent", "imagePullPolicy")
	container.setDefault("/dev/termination-log", "terminationMessagePath")
	container.setDefault("File", "terminationMessagePolicy")
	container.setDefault(Object{}, "resources")
	for _, port := range container.List("ports") {
		port.setDefault("TCP", "protocol")
		if hostNetwork {
			port.setDefault(port["containerPort"], "hostPort")
		}
	}
	for _, variable := range container.List("env") {
		if reference := variable.Map("valueFrom", "fieldRef"); reference != nil {
			reference.setDefault("v1", "apiVersion")
		}
	}
	for _, name := range []string{"livenessProbe", "readinessProbe"} {
		if probe := container.Map(name); probe != nil {
			for field, value := range map[string]int{"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3} {
				probe.setDefault(value, field)
			}
			if get := probe.Map("httpGet"); get != nil {
				get.setDefault("HTTP", "scheme")
			}
		}
	}
}

// defaultImageStream also puts the tags in order: the server keeps them in a map.
func (w write) defaultImageStream() {
	w.object.setDefault(false, "spec", "lookupPolicy", "local")
	tags := w.object.List("spec", "tags")
	if len(tags) == 0 {
		w.object.Remove("spec", "tags")
		return
	}
	for _, tag := range tags {
		tag.setDefault(Object{}, "importPolicy")
		tag.setDefault("Source", "referencePolicy", "type")
		old := named(w.old.List("spec", "tags"), tag.Str("name"))
		if old != nil && reflect.DeepEqual(old["from"], tag["from"]) {
			tag.Set(old["generation"], "generation")
		} else {
			tag.Set(w.old.Int("metadata", "generation")+1, "generation")
		}
	}
	slices.SortStableFunc(tags, func(a, b Object) int { return strings.Compare(a.Str("name"), b.Str("name")) })
	w.object.Set(tags, "spec", "tags")
}

func named(list []Object, name string) Object {
	for _, item := range list {
		if item.Str("name") == name {
			return item
		}
	}
	return nil
}
