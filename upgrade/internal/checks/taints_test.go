package checks_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
)

// podOnW1 gives w1, which has the label disk=ssd, and w2 a Node each, and w1 a pod. spec is JSON members, each followed by a comma.
func podOnW1(kind, workload, spec string) edit {
	return func(t *testing.T, in *checks.Input) {
		const status = `"status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "10"}, "conditions": [{"type": "Ready", "status": "True"}]}`
		text := fmt.Sprintf(`{
			"nodes": [{"metadata": {"name": "w1", "labels": {"disk": "ssd"}}, %[1]s}, {"metadata": {"name": "w2"}, %[1]s}],
			"pods": [{"metadata": {"namespace": "openshift-node", "name": "p", "ownerReferences": [{"kind": %q, "name": %q, "controller": true}]},
				"spec": {%s "nodeName": "w1"}, "status": {"phase": "Running"}}]}`, status, kind, workload, spec)
		if err := json.Unmarshal([]byte(text), in.API); err != nil {
			t.Fatal(err)
		}
		in.API.Index(nil, nil)
	}
}

func tainting(effect string) change.MarkNode {
	return change.MarkNode{Planned: nodegroup.MarkEdit{Put: nodegroup.Marks{Taints: map[string]string{nodegroup.TaintID("gpu", effect): "true"}}}}
}

const onSSD = `"nodeSelector": {"disk": "ssd"},`

func TestNoTaintOrLabelEndsAPodUnseen(t *testing.T) {
	plain := podOnW1("ReplicaSet", "web", "")
	judge(t, "expelled-pods", "w1", tainting("NoExecute"), rows{
		"no toleration": {edits{plain}, "error@w1"},
		"a toleration":  {edits{podOnW1("ReplicaSet", "web", `"tolerations": [{"key": "gpu", "value": "true"}],`)}, ""},
		"for a while":   {edits{podOnW1("ReplicaSet", "web", `"tolerations": [{"operator": "Exists", "tolerationSeconds": 0}],`)}, "error@w1"},
		"a DaemonSet's": {edits{podOnW1("DaemonSet", "logs", "")}, "error@w1"},
		"resuming":      {edits{plain, resuming}, "warning@w1"},
	})
	judge(t, "expelled-pods", "w1", tainting("NoSchedule"), rows{"it stays": {edits{plain}, ""}})
	unlabelling := change.MarkNode{Planned: nodegroup.MarkEdit{Removed: nodegroup.Marks{Labels: map[string]string{"disk": "ssd"}}}}
	judge(t, "expelled-pods", "w1", unlabelling, rows{
		"selected":     {edits{podOnW1("DaemonSet", "logs", onSSD)}, "error@w1"},
		"not selected": {edits{plain}, ""},
	})
	for kind, want := range map[string]string{"ReplicaSet": "", "DaemonSet": "error@w1"} {
		in := input(t, podOnW1(kind, "web", ""))
		in.Impact.Add(in.Host("w1"), change.Drain{}, false)
		in.Impact.Add(in.Host("w1"), tainting("NoExecute"), false)
		if got := said(in, "expelled-pods"); got != want {
			t.Errorf("after a drain, the pod of a %s: got %q, want %q", kind, got, want)
		}
	}
}

func TestATaintLeavesEachWorkloadANode(t *testing.T) {
	judge(t, "shut-out-pods", "w1", tainting("NoSchedule"), rows{
		"another node":  {edits{podOnW1("ReplicaSet", "web", "")}, ""},
		"no other node": {edits{podOnW1("ReplicaSet", "web", onSSD)}, "error@"},
		"a DaemonSet":   {edits{podOnW1("DaemonSet", "logs", "")}, "warning@w1"},
		"the sync pod":  {edits{podOnW1("DaemonSet", "sync", "")}, "error@w1"},
	})
	judge(t, "shut-out-pods", "w1", tainting("PreferNoSchedule"), rows{"only a preference": {edits{podOnW1("ReplicaSet", "web", onSSD)}, ""}})

	in := input(t, podOnW1("ReplicaSet", "web", ""))
	in.Impact.Add(in.Host("w1"), change.Drain{}, false)
	in.Impact.Add(in.Host("w2"), tainting("NoSchedule"), false)
	if got := said(in, "no-room"); got != "warning@w1" {
		t.Errorf("with the only other node tainted: got %q", got)
	}
}
