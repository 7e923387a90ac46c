package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func masterHealth(c *Checker) {
	oneCluster(c)
	for _, h := range c.Masters() {
		if err := h.ControlPlane.APIErr; err != nil && !c.LockedOutOf(h) && !c.quorumInterrupted() {
			c.Unhealthy("master-health", h, "the API is not ready: "+err.Error(), c.apiRemedy("repair this master first: a run stops each one in turn"))
		}
	}
	if c.API == nil && !c.quorumInterrupted() && !slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return h.ControlPlane.APIErr != nil }) {
		c.apiUnread("the API's objects could not be read", "repair the API first")
	}
}

// apiRemedy names a cause that lies outside the master, if there is one.
func (c *Checker) apiRemedy(otherwise string) string {
	switch {
	case c.CertificateEnded(c.Now):
		return "a certificate has ended: okdup certs renew"
	case len(c.Members()) > 0 && len(c.HealthyMembers()) == 0:
		return "bring etcd back first"
	}
	return otherwise
}

func oneCluster(c *Checker) {
	first := c.FirstMaster()
	for _, h := range c.Masters() {
		if h.Fingerprint() != first.Fingerprint() {
			c.Refuse("one-cluster", h, fmt.Sprintf("%s is not the same as on %s", facts.MasterCA, first.Name), "list the masters of one cluster only")
		}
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
	for _, h := range c.restartingMasters() {
		for _, reference := range h.ControlPlane.References() {
			if reference.Needed && !h.Files[reference.Path].Exists() && h.ControlPlane.Sees(reference.Path) {
				c.Refuse("missing-file", h, fmt.Sprintf("%s names %s, which does not exist, so the master would not start again", reference.Key, reference.Path),
					"restore the file, from another master if that has it, or take the key out")
			}
		}
	}
	for _, h := range c.Masters() {
		for _, reference := range c.Preflight.MissingOnReturn[h.Name] {
			c.Refuse("missing-file", h,
				fmt.Sprintf("in the configuration that is put back, %s names %s, which does not exist, so the master would not start again", reference.Key, reference.Path),
				"restore the file, from the host's archive in the backups")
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

func storageBackend(c *Checker) {
	for _, h := range c.Starting {
		backend := h.ControlPlane.Config.Text(yamledit.At("kubernetesMasterConfig.apiServerArguments.storage-backend.0"))
		// A master that runs as a pod has no other default.
		if backend != "etcd3" && (backend != "" || !h.MasterConverted()) {
			c.Refuse("storage-backend", h, fmt.Sprintf("the storage backend in %s is %q, not etcd3", facts.MasterConfig, backend),
				"migrate etcd's data to version 3 with openshift-ansible "+release.Oldest.Name+" first")
		}
	}
}

func loopbackKubeconfig(c *Checker) {
	for _, h := range c.Affected(func(e change.Effects) bool { return e.MasterStarts || e.MasterReturns }) {
		loopback := h.ControlPlane.LoopbackKubeconfig()
		// An unreadable master-config.yaml names no kubeconfig, and a kept one is put back.
		if h.ControlPlane.ConfigErr != nil || c.Impact.On(h).MasterReturns && slices.Contains(c.Inspections[h.Name].Touched, loopback) {
			continue
		}
		_, unreadable := kube.ParseKubeconfig(h.Files[loopback].Content)
		if err := cmp.Or(unreadable, c.Preflight.Loopback[h.Name]); err != nil {
			c.Refuse("loopback-kubeconfig", h, fmt.Sprintf("the master could not talk to itself with %s: %v", loopback, err),
				"point its current context at the user system:openshift-master, with the certificate and key embedded")
		}
	}
}

// unmountedFiles finds paths that were put into a master's configuration since its pods started, and that they do not see.
func unmountedFiles(c *Checker) {
	for _, h := range c.Starting {
		if !h.MasterConverted() {
			continue
		}
		for _, reference := range h.ControlPlane.References() {
			if reference.Needed && !h.ControlPlane.Sees(reference.Path) {
				c.Refuse("master-files", h, fmt.Sprintf("%s names %s, which is not mounted from the host into both of the master's pods, so they would not start again", reference.Key, reference.Path),
					"move it into "+facts.MasterDir+", and change the key to match")
			}
		}
		if log := h.ControlPlane.Config.Text(facts.AuditLogKey); path.IsAbs(log) && !h.ControlPlane.APISees(log) {
			c.Warn("audit-log", h, fmt.Sprintf("no folder of the host is mounted at %s, so the audit log ends with the API's pod", log),
				"copy it out of the pod first, and name a file that the pod's mounts cover")
		}
	}
}
