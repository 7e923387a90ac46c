//go:build linux

package keeper

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

// This file makes the objects that the 3.9 installer leaves to OKD's own oc.

// projectOrigin makes each namespace a project. A plain one has no role for its deployers.
type projectOrigin struct {
	installerOrigin
	keeper *keeper
}

func (o projectOrigin) Write(event api.Event) (api.Object, error) {
	if event.Resource != api.Namespaces || event.Type != api.Added {
		return o.installerOrigin.Write(event)
	}
	name := event.Object.Name()
	if err := o.keeper.oc("adm", "new-project", name); err != nil {
		return nil, err
	}
	annotations := api.Object{}
	if selector := event.Object.Get("metadata", "annotations", "openshift.io/node-selector"); selector != nil {
		annotations["openshift.io/node-selector"] = selector
	}
	return o.Client.Do(o.Context, http.MethodPatch, kubeapi.Path(api.Namespaces, "", name), api.Object{"metadata": api.Object{"annotations": annotations}})
}

// okdWorkloads is Workloads with the router and the registry that oc makes.
func (k *keeper) okdWorkloads(replica *api.Store) error {
	installer, cluster := *k.Installer, *k.Cluster
	cluster.Router, cluster.Registry = false, false
	installer.Cluster = &cluster
	err := installer.Workloads(replica)
	if err == nil && k.Router {
		err = k.createRouter()
	}
	if err == nil && k.Registry {
		err = k.createRegistry()
	}
	return err
}

func (k *keeper) createRouter() error {
	var bundle []byte
	for _, name := range []string{"first/openshift-router.crt", "first/openshift-router.key"} {
		content, err := os.ReadFile(k.generated(name))
		if err != nil {
			return err
		}
		bundle = append(bundle, content...)
	}
	if err := os.WriteFile(k.generated("router.pem"), bundle, 0o600); err != nil {
		return err
	}
	return k.ocEach(
		strings.Fields("create serviceaccount router"),
		strings.Fields("adm policy add-scc-to-user hostnetwork -z router"),
		strings.Fields("adm policy add-cluster-role-to-user cluster-reader -z router"),
		[]string{"adm", "router", "--service-account=router", "--images=" + k.ImageFormat, "--default-cert=" + k.generated("router.pem"),
			"--selector=" + labels.FormatLabels(k.RouterSelector), fmt.Sprint("--replicas=", len(k.Matching(k.RouterSelector)))},
	)
}

func (k *keeper) createRegistry() error {
	if k.RegistryStorage != "" {
		return errors.New("with OKD's programs the lab's registry has no storage: leave out openshift_hosted_registry_storage_kind")
	}
	return k.ocEach(
		[]string{"adm", "registry", "--images=" + k.ImageFormat, "--selector=" + labels.FormatLabels(k.RegistrySelector), fmt.Sprint("--replicas=", k.RegistryReplicas),
			"--tls-certificate=" + k.generated("first/registry.crt"), "--tls-key=" + k.generated("first/registry.key")},
		[]string{"create", "route", "passthrough", "--service=docker-registry", "--hostname=docker-registry-default." + k.Subdomain},
	)
}
