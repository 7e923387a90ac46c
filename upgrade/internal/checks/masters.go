package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func masterHealth(j *judge) {
	first := j.FirstMaster()
	for _, h := range j.Masters() {
		if h.Fingerprint() != first.Fingerprint() {
			j.refuse("one-cluster", h, fmt.Sprintf("%s is not the same as on %s", facts.MasterCA, first.Name), "list the masters of one cluster only")
		}
		if err := h.ControlPlane.APIErr; err != nil && !j.lockedOutOf(h) && !j.quorumInterrupted() {
			j.unhealthy("master-health", h, "the API is not ready: "+err.Error(), "repair this master first: the upgrade stops each one in turn")
		}
	}
	if j.API == nil && !j.quorumInterrupted() && !slices.ContainsFunc(j.Masters(), func(h *facts.Host) bool { return h.ControlPlane.APIErr != nil }) {
		j.apiUnread("the API's objects could not be read", "repair the API first")
	}
}

// quorumInterrupted says that etcd, and so every API, waits for a member whose conversion was cut short.
func (j *judge) quorumInterrupted() bool {
	const survivesOneLoss = 3
	return len(j.Members()) < survivesOneLoss &&
		slices.ContainsFunc(j.Members(), func(h *facts.Host) bool { return h.Member.Err != nil && j.PartWay(h) })
}

func masterConfig(j *judge) {
	for _, h := range j.mastersToConvert() {
		text := func(key string) string { return h.ControlPlane.Config.Text(yamledit.At(key)) }
		if backend := text("kubernetesMasterConfig.apiServerArguments.storage-backend.0"); backend != "etcd3" {
			j.refuse("storage-backend", h, fmt.Sprintf("the storage backend in %s is %q, not etcd3", facts.MasterConfig, backend),
				"migrate etcd's data to version 3 with openshift-ansible 3.9 first")
		}
		loopback := h.ControlPlane.LoopbackKubeconfig()
		_, err := kube.ParseKubeconfig(h.Files[loopback].Content)
		if err = cmp.Or(err, j.Readiness.Loopback[h.Name]); err != nil {
			j.refuse("loopback-kubeconfig", h, fmt.Sprintf("the master could not talk to itself with %s: %v", loopback, err),
				"point its current context at the user system:openshift-master, with the certificate and key embedded")
		}
		if !h.Files[facts.ServiceSigner].Exists() {
			j.warn("service-signer", h, facts.ServiceSigner+" is missing, and okdup does not create it", "create it with: oc adm ca create-signer-cert")
		}
		if len(h.ControlPlane.Config.Strings(yamledit.At("admissionConfig.pluginOrderOverride")))+
			len(h.ControlPlane.Config.Strings(yamledit.At("kubernetesMasterConfig.admissionConfig.pluginOrderOverride"))) > 0 {
			j.warn("admission-order", h, facts.MasterConfig+" has a pluginOrderOverride, which stays, and keeps out every admission plug-in that it does not list",
				"remove it, and switch plug-ins on or off under admissionConfig.pluginConfig")
		}
		if wanted, live := j.Settings.DefaultNodeSelector, text("projectConfig.defaultNodeSelector"); wanted != "" && wanted != live {
			j.warn("default-selector", h, fmt.Sprintf("osm_default_node_selector is %q, but the master has %q, which stays", wanted, live),
				"make the inventory agree, or change projectConfig.defaultNodeSelector after the upgrade")
		}
	}
}

// masterFiles covers the files that a master reads today and that its pods would not see.
func masterFiles(j *judge) {
	for _, h := range j.mastersToConvert() {
		for _, move := range h.Moves() {
			if move.To == "" {
				j.refuse("master-files", h, fmt.Sprintf("%s names %s, which the master's pods will not see and which okdup cannot copy", move.Key, move.Path),
					"move it into "+facts.MasterDir+", and change the key to match")
				continue
			}
			j.warn("master-files", h, fmt.Sprintf("the master's pods will not see %s, so %s will name a copy, %s", move.Path, move.Key, move.To),
				"from then on, keep the copy up to date")
		}
		if now, after := h.ControlPlane.Config.Text(facts.AuditLogKey), h.ControlPlane.AuditLog(); now != after {
			j.warn("audit-log", h, fmt.Sprintf("the audit log moves from %s to %s, which the API's pod can write", now, after), "point whatever collects it at the new place")
		}
	}
}

// missingFiles finds what a running master no longer has, and would miss at its next start.
func missingFiles(j *judge) {
	for _, h := range j.masters {
		for _, reference := range h.ControlPlane.References() {
			if reference.Needed && !h.Files[reference.Path].Exists() && facts.SeenByPods(reference.Path) {
				j.refuse("missing-file", h, fmt.Sprintf("%s names %s, which does not exist, so the master would not start again", reference.Key, reference.Path),
					"restore the file, from another master if that has it, or take the key out")
			}
		}
	}
}

// aggregatedAPIs matters because a storage migration lists every API.
func aggregatedAPIs(j *judge) {
	if len(j.mastersToConvert()) == 0 || !j.Settings.MigrateBefore.Enabled {
		return
	}
	report := j.warn
	if j.Settings.MigrateBefore.Fatal && !slices.ContainsFunc(j.Hosts, j.PartWay) {
		report = j.refuse
	}
	for _, service := range j.API.APIServices {
		if available := service.Status.Conditions.Get("Available"); service.Spec.Service != nil && available.Status != "True" {
			report("aggregated-api", nil, fmt.Sprintf("the APIService %s is not available, so the storage migration would fail: %s", service.Metadata.Name, available.Message),
				fmt.Sprintf("repair the service %s/%s, or delete the APIService if it is no longer used", service.Spec.Service.Namespace, service.Spec.Service.Name))
		}
	}
}

func sccDrift(j *judge) {
	// 3.10's client finds differences in any 3.9 cluster.
	if !j.Settings.RejectSCCChanges || j.FirstMaster().HasTargetPackages() || len(j.mastersToConvert()) == 0 {
		return
	}
	const look = "oc adm policy reconcile-sccs --additive-only=true"
	if j.SCCs.Err != nil {
		j.refuse("scc-drift", nil, "the security context constraints could not be compared: "+j.SCCs.Err.Error(), "make this work on the first master: "+look)
	} else if len(j.SCCs.Differing) > 0 {
		message := "the upgrade would undo changes to these stock security context constraints: " + strings.Join(j.SCCs.Differing, ", ")
		j.refuse("scc-drift", nil, strings.Join(append([]string{message}, j.SCCs.Changes...), "\n  "),
			"move the changes into constraints of your own, then run '"+look+" --confirm'; or give them up with --skip-check scc-drift")
	}
}
