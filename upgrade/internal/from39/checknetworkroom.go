package from39

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// networkRoom matters on masters, which keep some pods and are converted under 3.9's controllers. Those create no
// DaemonSet pod that does not fit, where 3.10's make an exception for critical pods.
func networkRoom(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		node := c.NodeOf(h)
		if !h.Master || node == nil {
			continue
		}
		newcomers, err := daemonPods(c, h)
		if err != nil {
			continue // the step that deploys them reports it
		}
		evicted := c.Evicted(h)
		staying := slices.DeleteFunc(slices.Clone(c.API.Placement.PodsOn(h.Kubelet.NodeName)), func(pod *kube.Pod) bool {
			return slices.Contains(evicted, pod) || pod.Metadata.DeletionTimestamp != "" || pod.BelongsTo(h.DaemonSets()...)
		})
		if lacking := kube.Shortfalls(node, append(staying, newcomers...)); len(lacking) > 0 {
			c.RefuseUnlessResuming("network-room", h,
				fmt.Sprintf("beside the pods that stay on it, the node lacks %s for 3.10's sync and network pods, and would be left without a network", strings.Join(lacking, " and ")),
				"scale down, move or lower the requests of some of these: "+checks.Few(checks.PodNames(staying, func(*kube.Pod) bool { return true })))
		}
	}
}

// daemonPods are those that 3.10's DaemonSets put on a host.
func daemonPods(c *checks.Checker, h *facts.Host) (pods []*kube.Pod, err error) {
	options := templates.DaemonSetOptions{Product: c.Settings.Product, Image: c.Images().Node, DNSDomain: c.Live().DNSDomain}
	for _, render := range []func(templates.DaemonSetOptions) ([]templates.Object, error){templates.Sync, templates.SDN, templates.ProxyAndDNS} {
		objects, err := render(options)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.Kind != kube.DaemonSets.Kind || !slices.Contains(h.DaemonSets(), kube.DaemonSets.Ref(object.Namespace, object.Name)) {
				continue
			}
			var set kube.DaemonSet
			if err := json.Unmarshal(object.JSON, &set); err != nil {
				return nil, err
			}
			pods = append(pods, &kube.Pod{Spec: kube.PlacedSpec{PodSpec: &set.Spec.Template.Spec}})
		}
	}
	return pods, nil
}
