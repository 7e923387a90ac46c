package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
)

func addOnsLeftOut(c *Checker) {
	for _, addOn := range c.Settings.AddOns.New {
		if !slices.ContainsFunc(c.Preflight.Namespaces, func(o kube.Object) bool { return o.Metadata.Name == addOn.Namespace }) {
			c.Add(diag.Info, "new-add-on", nil, fmt.Sprintf("okdup does not install %s, which openshift-ansible's upgrade would", addOn.Name),
				fmt.Sprintf("if you want it, run openshift-ansible %s's %s after the upgrade", c.Release, addOn.Playbook))
		}
	}
}
