//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// okdFault is one of the built-in lab's faults of the control plane or the API, set up on the real programs.
type okdFault struct {
	// check must refuse the plan, and say cause.
	check, cause string
	// config is merged into master-config.yaml, objects are created, and script runs on the master.
	config, objects, script string
	// mend runs once the configuration is back and the objects are deleted.
	mend string
}

var okdFaults = []okdFault{
	{check: "master-setting", cause: "PVCProtection", config: "kubernetesMasterConfig: {apiServerArguments: {feature-gates: [PVCProtection=true]}}"},
	{check: "master-setting-loss", cause: "disabledFeatures", config: "disabledFeatures: [Builder]"},
	{check: "storage-backend", cause: "etcd2", config: "kubernetesMasterConfig: {apiServerArguments: {storage-backend: [etcd2]}}"},
	{check: "master-files", cause: "/etc/origin/hook-ca.crt", config: "auditConfig: {webHookKubeConfig: /etc/origin/master/hook}",
		script: "echo 'clusters: [{cluster: {certificate-authority: ../hook-ca.crt}}]' >/etc/origin/master/hook"},
	{check: "missing-file", cause: "scheduler.json", script: "mv /etc/origin/master/scheduler.json /root", mend: "mv /root/scheduler.json /etc/origin/master"},
	{check: "scc-drift", cause: "allowHostPorts goes from true to false", script: `oc patch scc restricted -p '{"allowHostPorts": true}'`,
		mend: "oc adm policy reconcile-sccs --additive-only=true --confirm"},
	{check: "pod-presets", cause: "database", objects: `{apiVersion: settings.k8s.io/v1alpha1, kind: PodPreset, metadata: {name: database, namespace: shop},
  spec: {selector: {matchLabels: {app: cache}}, env: [{name: DB_PORT, value: "5432"}]}}`},
	{check: "limit-range", cause: "shop", objects: `{apiVersion: v1, kind: LimitRange, metadata: {name: late, namespace: shop},
  spec: {limits: [{type: Container, default: {memory: 512Mi}}]}}`},
	{check: "aggregated-api", cause: "v1beta1.servicecatalog.k8s.io", objects: `{apiVersion: apiregistration.k8s.io/v1beta1, kind: APIService,
  metadata: {name: v1beta1.servicecatalog.k8s.io}, spec: {group: servicecatalog.k8s.io, version: v1beta1, groupPriorityMinimum: 20, versionPriority: 10,
  insecureSkipTLSVerify: true, service: {namespace: kube-service-catalog, name: apiserver}}}`},
	{check: "bare-pods", cause: "debug", objects: "{apiVersion: v1, kind: Pod, metadata: {name: debug, namespace: shop}, spec: {containers: [{name: debug, image: debug}]}}"},
	{check: "disruption-budget", cause: "cache", objects: `{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: cache, namespace: shop},
  spec: {minAvailable: 1, selector: {matchLabels: {app: cache}}}}`},
	{check: "master-health", script: "systemctl stop origin-master-controllers origin-master-api", mend: "systemctl start origin-master-api origin-master-controllers"},
}

func TestOKDFaultsAreRefused(t *testing.T) {
	t.Parallel()
	const master = "master1.lab.test"
	c := startOKD(t, "one-worker")
	original := c.on(master, "cat "+masterConfig) + "\n"
	for _, fault := range okdFaults {
		t.Run(fault.check, func(t *testing.T) {
			c := c.in(t)
			defer c.on(master, fault.mend)
			if fault.config != "" {
				c.patchMasterConfig(master, fault.config)
				defer c.write(master, masterConfig, original)
			}
			if fault.objects != "" {
				c.write(master, "/root/fault.yaml", "---\n"+fault.objects)
				c.on(master, "oc create -f /root/fault.yaml")
				defer c.on(master, "oc delete -f /root/fault.yaml")
			}
			c.on(master, fault.script)
			// The controllers take a moment to give an object its status.
			c.eventually(func(context.Context) error {
				errors := c.planErrors()
				if !slices.ContainsFunc(errors, func(f diag.Finding) bool { return f.Check == fault.check && strings.Contains(f.Message, fault.cause) }) {
					return fmt.Errorf("the errors are %+v", errors)
				}
				return nil
			})
		})
	}

	// With every fault mended and only a context switched, nothing is refused.
	c.settle()
	c.on(master, `export KUBECONFIG=/etc/origin/master/admin.kubeconfig
		oc config set-credentials dev --token=expired
		oc config set-context dev --user=dev --cluster=master1-lab-test:8443
		oc config use-context dev`)
	if errors := c.planErrors(); len(errors) > 0 {
		t.Errorf("the errors are %+v", errors)
	}
}

func (c *cluster) planErrors() []diag.Finding {
	c.t.Helper()
	output, _ := c.Command(c.t.Context(), "okdup", "plan", "-i", "hosts", "-o", "json").Output() // a refusal is a document too
	var plan struct{ Findings []diag.Finding }
	must(c.t, json.Unmarshal(output, &plan))
	return slices.DeleteFunc(plan.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
}
