package contract

import (
	"context"
	"errors"
	"fmt"

	"github.com/okdup/okdup/internal/kube"
)

// ocConfig holds the commands with which the kubelet's launcher and the network's pods handle kubeconfigs.
func (s suite) ocConfig() {
	s.prints(`cd /root; cp `+adminKubeconfig+` own
		oc config --config=own view --raw --minify -o 'go-template={{ index .clusters 0 "cluster" "certificate-authority-data" }}' | base64 -d - | cmp - /etc/origin/master/ca.crt; echo $?`, "0")
	s.prints(`cd /root; oc config --config=own view --flatten >flat; context=$(oc config --config=flat current-context)
		oc config --config=flat set-credentials sa --token=wrong
		oc config --config=flat set-context "$context" --user=sa >/dev/null; echo $?
		oc --config=flat get nodes 2>&1; echo $?`, "User \"sa\" set.\n0\nerror: You must be logged in to the server (Unauthorized)\n1")
	s.prints(`cd /root; oc config --config=flat set-context other --user=sa >/dev/null; oc config --config=flat use-context other
		oc config --config=flat use-context absent 2>/dev/null; echo $?; oc config --config=flat current-context`, "Switched to context \"other\".\n1\nother")
	s.prints("oc --config=/root/absent get nodes 2>/dev/null; echo $?", "1")
}

// ocSync holds the commands of the sync pod.
func (s suite) ocSync() {
	ns := s.namespace("sync")
	s.must(s.create(kube.ConfigMaps.In(ns), "{metadata: {name: group}, data: {node-config.yaml: \"a: 1\\n\", volume-config.yaml: b}}"))
	s.prints(`mkdir /root/to; cd /root; echo old >to/node-config.yaml
		oc extract configmaps/group -n sync --to=to --confirm --request-timeout=10s | sort; cat to/*`, "to/node-config.yaml\nto/volume-config.yaml\na: 1\nb")
	s.prints("oc extract configmaps/absent -n sync --to=/root/to --confirm 2>&1; echo $?", "Error from server (NotFound): configmaps \"absent\" not found\n1")
	s.prints("oc extract configmaps/group -n sync --to=/root/nowhere --confirm >/dev/null 2>&1; echo $?", "1")

	s.prints("oc label node/"+Host+" rack=a zone=b --overwrite; oc label node/"+Host+" rack=a --overwrite; echo $?",
		fmt.Sprintf("node %q labeled\nnode %[1]q not labeled\n0", Host))
	s.prints("oc label node/"+Host+" rack=b 2>/dev/null; echo $?; oc label node/"+Host+" 'rack=not/valid' --overwrite 2>/dev/null; echo $?", "1\n1")
	s.prints("oc annotate node/"+Host+" node.openshift.io/note=0a --overwrite", fmt.Sprintf("node %q annotated", Host))
	s.prints("oc get node "+Host+" -o 'jsonpath={.metadata.labels.rack}{.metadata.labels.zone}'", "ab")
}

// ocPolicy holds what okdup asks about constraints and roles, and what it grants.
func (s suite) ocPolicy() {
	s.prints("oc get scc -o yaml | grep -E '^    name: ' | cut -c 11-", "anyuid\nhostaccess\nhostmount-anyuid\nhostnetwork\nnonroot\nprivileged\nrestricted")
	const reconcile = "oc adm policy reconcile-sccs --additive-only=true "
	restricted := sccs.Ref("", "restricted").Path()
	s.must(s.api.Merge(s.Context(), restricted, parse("{allowHostPorts: true, users: [alice]}")))
	s.prints(reconcile+"-o name | cut -d/ -f2", "restricted")
	s.prints(reconcile+"-o json | grep -E '\"(allowHostPorts|alice)\"' | tr -d ' '", "\"allowHostPorts\":false,\n\"alice\"")
	s.prints(reconcile+"--confirm -o name | cut -d/ -f2; "+reconcile+"-o name; echo $?", "restricted\n0")
	if now := s.get(restricted); now.Bool("allowHostPorts") || fmt.Sprint(now.Get("users")) != "[alice]" {
		s.Errorf("reconciled, the constraint is %s", now.JSON())
	}

	for range 2 {
		s.exits(0, oc("adm", "policy", "add-scc-to-user", "nonroot", "system:serviceaccount:shop:absent"))
		s.exits(0, oc("adm", "policy", "add-cluster-role-to-user", "system:registry", "system:serviceaccount:default:registry"))
	}
	if users := fmt.Sprint(s.get(sccs.Ref("", "nonroot").Path()).Get("users")); users != "[system:serviceaccount:shop:absent]" {
		s.Errorf("granted twice, the constraint has the users %s", users)
	}
	s.exits(1, oc("adm", "policy", "add-scc-to-user", "absent", "alice"))
}

func (s suite) ocRollout() {
	orders := kube.DeploymentConfigs.Ref("shop", "orders").Path()
	next := s.get(orders).Int("status", "latestVersion") + 1
	s.prints("oc rollout latest dc/orders -n shop | grep -c 'rolled out$'", "1")
	s.awaitRollout("shop", fmt.Sprint("orders-", next))
	s.exits(1, oc("rollout", "latest", "dc/absent", "-n", "shop"))
	s.must(s.api.Merge(s.Context(), orders, parse("spec: {paused: true}")))
	s.exits(1, oc("rollout", "latest", "dc/orders", "-n", "shop"))
	s.exits(1, oc("exec", "-n", "shop", "absent", "--", "true"))
}

func (s suite) awaitRollout(namespace, name string) {
	s.Helper()
	s.eventually(func(ctx context.Context) error {
		var rollout kube.Workload
		err := s.api.Get(ctx, kube.ReplicationControllers.Ref(namespace, name).Path(), &rollout)
		if phase := rollout.Metadata.Annotations["openshift.io/deployment.phase"]; err == nil && phase != "Complete" {
			err = errors.New("the rollout is " + phase)
		}
		return err
	})
}
