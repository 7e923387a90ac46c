package checks

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func serviceCatalog(j *judge) {
	if !j.Chosen(j.FirstMaster()) {
		return
	}
	// An interrupted run may be why a pod is missing.
	report := j.refuse
	if j.interrupted || j.Journal.InAnyTurn("") {
		report = j.warn
	}
	for _, part := range j.CatalogParts() {
		name := strings.ReplaceAll(part.Component, "-", " ")
		if part.Left != "" && len(j.masters) > 0 && part.Ref != facts.CatalogControllers {
			j.warn("not-done", nil, fmt.Sprintf("okdup does not upgrade the %s, since %s", name, part.Left),
				"change that and plan again, now or after the upgrade; or run openshift-ansible 3.10's playbooks/openshift-service-catalog/config.yml")
		}
		if !part.Outdated() {
			continue
		}
		err := part.Available()
		if data := j.API.Broker; part.Ref == facts.AnsibleBroker && data.InEtcd() && data.Etcd.Available() != nil {
			err = data.Etcd.Available()
		}
		if err != nil {
			report("service-catalog", nil, fmt.Sprintf("the %s does not work now, so its upgrade would not finish: %v", name, err),
				"repair it, or leave it at 3.9 with "+settings.CatalogSwitches[part.Component]+"=false")
		}
	}
}

var catalogAspect = aspect{"service-catalog", "the service catalog and its brokers are rolled out, unless they are left at " + settings.From, true, func(j *judge) {
	for _, part := range j.CatalogParts() {
		switch {
		case part.Left != "":
		case part.Outdated():
			j.refuse("", nil, fmt.Sprintf("%s runs %s, not %s", part.Ref, part.Image(), part.Target), finish)
		case part.Ref == facts.AnsibleBroker && j.API.Broker.InEtcd():
			j.refuse("", nil, "the Ansible service broker's data is not migrated", finish)
		case part.RolledOut() != nil:
			j.refuse("", nil, part.RolledOut().Error(), "look at its pods: oc get pods -n "+part.Ref.Namespace)
		}
	}
}}
