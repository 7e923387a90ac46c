//go:build linux

package okd

import (
	"strings"
	"testing"
)

func TestTheRealKubeletIsNeverRun(t *testing.T) {
	for command, want := range map[string]bool{
		"openshift version": true, "openshift start master api --config=c": true, "openshift start master controllers": true, "oc get nodes": true,
		"openshift": false, "openshift start": false, "openshift start master": false, "openshift start node": false,
		"openshift start node --write-flags": false, "openshift start network": false, "hyperkube kubelet": false, "kubelet": false,
		"openshift start network --kubeconfig=/proc/none": true, "openshift start network --kubeconfig=/": false, "openshift start node --kubeconfig=/proc/none": false,
	} {
		words := strings.Fields(command)
		if got := Runs(words[0], words[1:]); got != want {
			t.Errorf("%s: got %t, want %t", command, got, want)
		}
	}
}
