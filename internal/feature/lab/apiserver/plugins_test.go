package apiserver_test

import (
	"fmt"
	"testing"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
)

func TestPodPresetsNeedTheirPlugIn(t *testing.T) {
	for _, on := range []bool{true, false} {
		c := apitest.New(t, `{apiVersion: settings.k8s.io/v1alpha1, kind: PodPreset, metadata: {namespace: default, name: database},
			spec: {env: [{name: DB_PORT, value: "5432"}]}}`)
		c.Serve(api.Config{Release: "3.9", PodPresetAdmission: on})
		c.Must(c.Admin.CreateAll(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: p}, spec: {containers: [{name: c, image: i}]}}`))
		variables := c.Get(api.Pods, "default", "p").List("spec", "containers")[0].List("env")
		apitest.Equal(t, fmt.Sprint("a variable with the plug-in ", on), len(variables) == 1, on)
	}
}

func TestOnly39RefusesMirrorPodsForPodNodeConstraints(t *testing.T) {
	for release, refused := range map[string]bool{"3.9": true, "3.10": false} {
		c := apitest.New(t, `{apiVersion: v1, kind: Node, metadata: {name: m1}}`)
		c.Serve(api.Config{Release: release, PodNodeConstraints: true})
		err := c.As(api.NodeUser("m1")).CreateAll(`{apiVersion: v1, kind: Pod, spec: {nodeName: m1, containers: [{name: etcd, image: i}]},
			metadata: {namespace: kube-system, name: master-etcd-m1, annotations: {kubernetes.io/config.mirror: a}}}`)
		apitest.Equal(t, fmt.Sprint(release, " says ", err), err != nil, refused)
	}
}
