package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func serviceCatalog(c *Checker) {
	if !c.Chosen(c.FirstMaster()) {
		return
	}
	// After an interrupted run a pod may be missing for that reason alone.
	report := c.Refuse
	if c.Resuming || c.Journal.InAnyTurn("") {
		report = c.Warn
	}
	for _, part := range c.CatalogParts() {
		name := strings.ReplaceAll(part.Component, "-", " ")
		if part.Left != "" && len(c.Starting) > 0 && part.Ref != facts.CatalogControllers {
			c.Warn("not-done", nil, fmt.Sprintf("okdup does not upgrade the %s, since %s", name, part.Left),
				"change that and plan again, now or afterwards; or run openshift-ansible "+c.Release.Name+"'s playbooks/openshift-service-catalog/config.yml")
		}
		if !part.Outdated() {
			continue
		}
		err := part.Available()
		if data := c.API.Broker; part.Ref == facts.AnsibleBroker && data.InEtcd() && data.Etcd.Available() != nil {
			err = data.Etcd.Available()
		}
		if err != nil {
			report("service-catalog", nil, fmt.Sprintf("the %s does not work now, so its upgrade would not finish: %v", name, err),
				"repair it, or leave it as it is with "+settings.CatalogSwitches[part.Component]+"=false")
		}
	}
}

var catalogAspect = Aspect{Name: "service-catalog", Claim: "the service catalog and its brokers are rolled out, unless the plan left them", ReadsAPI: true, Check: func(c *Checker) {
	for _, part := range c.CatalogParts() {
		switch {
		case part.Left != "":
		case part.Outdated():
			c.Refuse("", nil, fmt.Sprintf("%s runs %s, not %s", part.Ref, part.Image(), part.Target), finish)
		case part.Ref == facts.AnsibleBroker && c.API.Broker.InEtcd():
			c.Refuse("", nil, "the Ansible service broker's data is not migrated", finish)
		case part.RolledOut() != nil:
			c.Refuse("", nil, part.RolledOut().Error(), "look at its pods: oc get pods -n "+part.Ref.Namespace)
		}
	}
}}
