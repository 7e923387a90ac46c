package oc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

type column struct {
	title string
	value func(api.Object) string
	wide  bool
}

// field is a column showing the value at a dotted path.
func field(title, path, missing string) column {
	return column{title: title, value: func(object api.Object) string {
		if value := object.Get(strings.Split(path, ".")...); value != nil {
			return fmt.Sprint(value)
		}
		return missing
	}}
}

func text(title, path string) column   { return field(title, path, "<none>") }
func number(title, path string) column { return field(title, path, "0") }

func computed(title string, value func(api.Object) string) column {
	return column{title: title, value: value}
}

func wide(c column) column { return column{c.title, c.value, true} }

var (
	age     = computed("AGE", ageOf)
	desired = number("DESIRED", "spec.replicas")
	current = number("CURRENT", "status.replicas")
)

var tables = map[*api.Resource][]column{
	api.Nodes:      {computed("STATUS", nodeStatus), computed("ROLES", nodeRoles), age, text("VERSION", "status.nodeInfo.kubeletVersion")},
	api.Pods:       {computed("READY", readyContainers), computed("STATUS", podStatus), age, wide(text("IP", "status.podIP")), wide(text("NODE", "spec.nodeName"))},
	api.Namespaces: {text("STATUS", "status.phase"), age},
	api.Services:   {text("TYPE", "spec.type"), text("CLUSTER-IP", "spec.clusterIP"), age},
	api.Secrets:    {text("TYPE", "type"), age},
	api.Events:     {text("TYPE", "type"), text("REASON", "reason"), text("MESSAGE", "message")},
	api.CSRs:       {age, text("REQUESTOR", "spec.username"), computed("CONDITION", requestCondition)},
	api.DaemonSets: {number("DESIRED", "status.desiredNumberScheduled"), number("CURRENT", "status.currentNumberScheduled"),
		number("READY", "status.numberReady"), number("UP-TO-DATE", "status.updatedNumberScheduled"), number("AVAILABLE", "status.numberAvailable"), age},
	api.Deployments:            {desired, current, number("UP-TO-DATE", "status.updatedReplicas"), number("AVAILABLE", "status.availableReplicas"), age},
	api.ReplicaSets:            {desired, current, number("READY", "status.readyReplicas"), age},
	api.ReplicationControllers: {desired, current, number("READY", "status.readyReplicas"), age},
	api.DeploymentConfigs:      {number("REVISION", "status.latestVersion"), desired, current},
	api.DisruptionBudgets: {field("MIN AVAILABLE", "spec.minAvailable", "N/A"), field("MAX UNAVAILABLE", "spec.maxUnavailable", "N/A"),
		number("ALLOWED DISRUPTIONS", "status.disruptionsAllowed"), age},
}

func (s *session) printTables(out *output, objects []api.Object) error {
	if len(objects) == 0 {
		fmt.Fprintln(s.Stderr, "No resources found.")
	}
	table := tabwriter.NewWriter(s.Stdout, 10, 4, 3, ' ', 0)
	var columns []column
	row := func(cell func(column) string) {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = cell(c)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	for i, object := range objects {
		if i == 0 || object.Kind() != objects[i-1].Kind() {
			if i > 0 {
				fmt.Fprintln(table)
			}
			if columns = out.columns(resourceOf(object)); !out.noHeaders {
				row(func(c column) string { return c.title })
			}
		}
		row(func(c column) string { return c.value(object) })
	}
	return table.Flush()
}

func (out *output) columns(r *api.Resource) []column {
	var columns []column
	if out.showNamespace && r.Namespaced {
		columns = append(columns, text("NAMESPACE", "metadata.namespace"))
	}
	columns = append(append(columns, text("NAME", "metadata.name")), tables[r]...)
	if tables[r] == nil {
		columns = append(columns, age)
	}
	if out.showLabels {
		columns = append(columns, computed("LABELS", func(object api.Object) string { return cmp.Or(labels.Set(object.Labels()).String(), "<none>") }))
	}
	return slices.DeleteFunc(columns, func(c column) bool { return c.wide && out.format != "wide" })
}

func ageOf(object api.Object) string {
	created, err := time.Parse(time.RFC3339, object.Str("metadata", "creationTimestamp"))
	switch since := time.Since(created); {
	case err != nil:
		return "<unknown>"
	case since < time.Minute:
		return fmt.Sprintf("%ds", int(since.Seconds()))
	case since < time.Hour:
		return fmt.Sprintf("%dm", int(since.Minutes()))
	case since < 24*time.Hour:
		return fmt.Sprintf("%dh", int(since.Hours()))
	default:
		return fmt.Sprintf("%dd", int(since.Hours()/24))
	}
}

func nodeStatus(node api.Object) string {
	status := "NotReady"
	if node.Ready() {
		status = "Ready"
	}
	if node.Bool("spec", "unschedulable") {
		status += ",SchedulingDisabled"
	}
	return status
}

func nodeRoles(node api.Object) string {
	var roles []string
	for _, label := range slices.Sorted(maps.Keys(node.Labels())) {
		if role, found := strings.CutPrefix(label, "node-role.kubernetes.io/"); found {
			roles = append(roles, role)
		}
	}
	return cmp.Or(strings.Join(roles, ","), "<none>")
}

func readyContainers(pod api.Object) string {
	total := len(pod.List("spec", "containers"))
	ready := len(slices.DeleteFunc(pod.List("status", "containerStatuses"), func(status api.Object) bool { return !status.Bool("ready") }))
	if pod.Ready() {
		ready = total
	}
	return fmt.Sprintf("%d/%d", ready, total)
}

func podStatus(pod api.Object) string {
	if pod.Terminating() {
		return "Terminating"
	}
	for _, status := range pod.List("status", "containerStatuses") {
		if reason := cmp.Or(status.Str("state", "waiting", "reason"), status.Str("state", "terminated", "reason")); reason != "" {
			return reason
		}
	}
	return cmp.Or(pod.Str("status", "reason"), pod.Str("status", "phase"))
}

func requestCondition(request api.Object) string {
	status := "Pending"
	if request.Condition("Denied") != nil {
		status = "Denied"
	} else if request.Condition("Approved") != nil {
		status = "Approved"
	}
	if request.Str("status", "certificate") != "" {
		status += ",Issued"
	}
	return status
}
