package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

func masterHealth(c *Checker) {
	first := c.FirstMaster()
	for _, h := range c.Masters() {
		if h.Fingerprint() != first.Fingerprint() {
			c.Refuse("one-cluster", h, fmt.Sprintf("%s is not the same as on %s", facts.MasterCA, first.Name), "list the masters of one cluster only")
		}
		if err := h.ControlPlane.APIErr; err != nil && !c.LockedOutOf(h) && !c.quorumInterrupted() {
			c.Unhealthy("master-health", h, "the API is not ready: "+err.Error(), "repair this master first: a run stops each one in turn")
		}
	}
	if c.API == nil && !c.quorumInterrupted() && !slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return h.ControlPlane.APIErr != nil }) {
		c.apiUnread("the API's objects could not be read", "repair the API first")
	}
}

// quorumInterrupted says that etcd, and so every API, waits for a member whose turn was cut short.
func (c *Checker) quorumInterrupted() bool {
	const survivesOneLoss = 3
	return len(c.Members()) < survivesOneLoss &&
		slices.ContainsFunc(c.Members(), func(h *facts.Host) bool { return h.Member.Err != nil && c.PartWay(h) })
}

// missingFiles finds what a running master no longer has, and would miss at its next start.
func missingFiles(c *Checker) {
	for _, h := range c.Starting {
		for _, reference := range h.ControlPlane.References() {
			if reference.Needed && !h.Files[reference.Path].Exists() && facts.SeenByPods(reference.Path) {
				c.Refuse("missing-file", h, fmt.Sprintf("%s names %s, which does not exist, so the master would not start again", reference.Key, reference.Path),
					"restore the file, from another master if that has it, or take the key out")
			}
		}
	}
}

// aggregatedAPIs matters because a storage migration lists every API.
func aggregatedAPIs(c *Checker) {
	if len(c.Starting) == 0 || !c.Settings.MigrateBefore.Enabled {
		return
	}
	report := c.Warn
	if c.Settings.MigrateBefore.Fatal && !c.Resuming {
		report = c.Refuse
	}
	for _, service := range c.API.APIServices {
		if available := service.Status.Conditions.Get("Available"); service.Spec.Service != nil && available.Status != "True" {
			report("aggregated-api", nil, fmt.Sprintf("the APIService %s is not available, so the storage migration would fail: %s", service.Metadata.Name, available.Message),
				fmt.Sprintf("repair the service %s/%s, or delete the APIService if it is no longer used", service.Spec.Service.Namespace, service.Spec.Service.Name))
		}
	}
}
