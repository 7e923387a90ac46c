package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file finds the workloads that Kubernetes 1.11 runs otherwise than 1.10, or not at all.

const (
	sysctlsAnnotation       = "security.alpha.kubernetes.io/sysctls"
	unsafeSysctlsAnnotation = "security.alpha.kubernetes.io/unsafe-sysctls"
)

func podSysctls(c *Checker) {
	const check = "pod-sysctls"
	var names []string
	for _, t := range c.PodTemplates() {
		if ignoredSysctls(t.PodTemplate) {
			names = append(names, t.Of.String())
		}
	}
	if len(names) == 0 {
		return
	}
	fix := "add the sysctls to spec.securityContext.sysctls, and unsafe ones to allowedUnsafeSysctls of the pods' SCC; keep the annotation until the nodes are upgraded"
	if c.MastersUntouched() {
		fix = fmt.Sprintf("only %s's API keeps the new field, so go as far as its phase control-plane with --skip-check %s; then %s", c.Release, check, fix)
	}
	c.Add(c.LossSeverity(), check, nil, fmt.Sprintf("%s ignores the sysctl annotations, so these would start without their sysctls: %s", c.Release, Few(distinct(names))), fix)
}

// ignoredSysctls reports whether an annotation has a sysctl that the field lacks.
func ignoredSysctls(t kube.PodTemplate) bool {
	annotated := t.Metadata.Annotations[sysctlsAnnotation] + "," + t.Metadata.Annotations[unsafeSysctlsAnnotation]
	for pair := range strings.SplitSeq(annotated, ",") {
		name, _, _ := strings.Cut(pair, "=")
		if name != "" && !slices.Contains(t.Spec.SecurityContext.Sysctls, kube.Sysctl{Name: name}) {
			return true
		}
	}
	return false
}

func constraintSysctls(c *Checker) {
	if c.Preflight.Ahead == nil {
		return
	}
	var names []string
	for _, constraint := range c.Preflight.Ahead.Constraints {
		if _, annotated := constraint.Metadata.Annotations[sysctlsAnnotation]; annotated {
			names = append(names, constraint.Metadata.Name)
		}
	}
	if len(names) > 0 {
		c.Warn("scc-sysctls", nil,
			fmt.Sprintf("%s ignores the annotation %s, so these SCCs would allow every safe sysctl and no unsafe one: %s", c.Release, sysctlsAnnotation, Few(names)),
			"once the control plane is upgraded, say the same with their allowedUnsafeSysctls and forbiddenSysctls")
	}
}

// systemClasses are made by the API, and allowed only in the cluster's own projects.
var systemClasses = []string{"system-cluster-critical", "system-node-critical"}

func priorityClasses(c *Checker) {
	const check = "priority-class"
	if c.Preflight.Ahead == nil || !slices.ContainsFunc(c.Masters(), admitsByPriority) {
		return
	}
	var reserved, missing []string
	for _, t := range c.PodTemplates() {
		class := t.Spec.PriorityClassName
		user := fmt.Sprintf("%s (%s)", t.Of, class)
		switch {
		// Nothing creates a bare pod again.
		case class == "" || t.Of.Kind == kube.Pods.Kind:
		case slices.Contains(systemClasses, class):
			if t.Of.Namespace != "kube-system" && !strings.HasPrefix(t.Of.Namespace, "openshift-") {
				reserved = append(reserved, user)
			}
		case !slices.ContainsFunc(c.Preflight.Ahead.PriorityClasses, func(o kube.Object) bool { return o.Metadata.Name == class }):
			missing = append(missing, user)
		}
	}
	if len(reserved) > 0 {
		c.Add(c.LossSeverity(), check, nil,
			fmt.Sprintf("%s allows the system priority classes only in kube-system and openshift-*, and would refuse new pods of %s", c.Release, Few(distinct(reserved))),
			"remove priorityClassName from their pod templates")
	}
	if len(missing) > 0 {
		c.Add(c.LossSeverity(), check, nil,
			fmt.Sprintf("%s would refuse new pods of these, whose priority class does not exist: %s", c.Release, Few(distinct(missing))),
			"remove priorityClassName from their pod templates; it can return once the upgrade is done and the class is made")
	}
}

// admitsByPriority reports whether a master leaves the Priority plug-in and its gate on, as they are by default.
func admitsByPriority(h *facts.Host) bool {
	config := h.ControlPlane.Config
	gates := gatesIn(config.Strings(apiArgument("feature-gates")))
	if on, err := strconv.ParseBool(gates["PodPriority"]); err == nil && !on {
		return false
	}
	order := config.Strings(pluginOrder)
	return !h.ControlPlane.Disables("Priority") && (len(order) == 0 || slices.Contains(order, "Priority"))
}

// autoscalers finds those that work through Heapster, which the controllers stop asking.
func autoscalers(c *Checker) {
	const check = "autoscalers"
	if c.Preflight.Ahead == nil {
		return
	}
	heapster := slices.ContainsFunc(c.API.Pods, func(p kube.Pod) bool {
		return p.Metadata.Namespace == "openshift-infra" && p.Metadata.Labels["metrics-infra"] == "heapster"
	})
	var names []string
	for _, autoscaler := range c.Preflight.Ahead.Autoscalers {
		names = append(names, autoscaler.Metadata.ID())
	}
	if heapster && len(names) > 0 && !c.servesMetrics() {
		server := settings.MetricsServer
		c.Add(c.LossSeverity(), check, nil,
			fmt.Sprintf("%s's autoscalers ask metrics-server and not Heapster, and the cluster has none, so these would stop scaling: %s", c.Release, Few(names)),
			fmt.Sprintf("accept the pause with --skip-check %s, and after the upgrade run openshift-ansible %s's %s with -e %s=true", check, c.Release, server.Playbook, server.Switch))
	}
}

func (c *Checker) servesMetrics() bool {
	return slices.ContainsFunc(c.API.APIServices, func(s kube.APIService) bool { return s.Metadata.Name == "v1beta1.metrics.k8s.io" })
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
