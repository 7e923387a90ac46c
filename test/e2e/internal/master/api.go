//go:build linux

package master

import (
	"context"
	"log"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	simulated "github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// backendPort is where kube-apiserver listens, on the host's loopback.
const backendPort = "18443"

// API is "openshift start master api". It ends when kube-apiserver does.
func API(ctx context.Context, version string, args []string) error {
	config, _, err := load(blueprint.Release(version), args)
	if err != nil {
		return err
	}
	f, err := newFront(config, version)
	if err != nil {
		return err
	}
	// The 3.9 installer wrote a prefix that plain Kubernetes refuses.
	for i, value := range config.KubernetesMasterConfig.APIServerArguments["runtime-config"] {
		config.KubernetesMasterConfig.APIServerArguments["runtime-config"][i] = strings.TrimPrefix(value, "apis/")
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return runReal(ctx, "kube-apiserver", apiserverFlags(config), config.KubernetesMasterConfig.APIServerArguments)
	})
	group.Go(func() error {
		err := system.Retry(ctx, 250*time.Millisecond, func() error {
			err := bootstrap(ctx, f.own)
			system.Failed("Waiting for kube-apiserver", err)
			return err
		})
		if err != nil {
			return err
		}
		// The API takes its address from the configuration alone.
		return serve(ctx, config, config.ServingInfo.BindAddress, f, func() {
			log.Printf("Serving securely on %s", config.ServingInfo.BindAddress)
			system.NotifyReady()
		})
	})
	return group.Wait()
}

func apiserverFlags(c *simulated.Config) map[string]string {
	var accountKeys []string
	for _, file := range c.ServiceAccountConfig.PublicKeyFiles {
		accountKeys = append(accountKeys, c.Resolve(file))
	}
	return map[string]string{
		"bind-address": "127.0.0.1", "secure-port": backendPort, "insecure-port": "0",
		"advertise-address": c.KubernetesMasterConfig.MasterIP, "endpoint-reconciler-type": "none",
		"tls-cert-file": c.Resolve(c.ServingInfo.CertFile), "tls-private-key-file": c.Resolve(c.ServingInfo.KeyFile),

		"etcd-servers": strings.Join(c.EtcdClientInfo.URLs, ","), "etcd-prefix": "/kubernetes.io", "etcd-cafile": c.Resolve(c.EtcdClientInfo.CA),
		"etcd-certfile": c.Resolve(c.EtcdClientInfo.CertFile), "etcd-keyfile": c.Resolve(c.EtcdClientInfo.KeyFile),

		"client-ca-file": c.Resolve(c.ServingInfo.ClientCA), "service-account-key-file": strings.Join(accountKeys, ","),
		"requestheader-client-ca-file":   c.Resolve(c.AuthConfig.RequestHeader.ClientCA),
		"requestheader-username-headers": userHeader, "requestheader-group-headers": groupHeader,
		"authorization-mode": "Node,RBAC", "admission-control": "NamespaceLifecycle,NodeRestriction,ServiceAccount", "allow-privileged": "true",

		"kubelet-certificate-authority": c.Resolve(c.KubeletClientInfo.CA),
		"kubelet-client-certificate":    c.Resolve(c.KubeletClientInfo.CertFile), "kubelet-client-key": c.Resolve(c.KubeletClientInfo.KeyFile),
		"service-cluster-ip-range": c.KubernetesMasterConfig.ServicesSubnet,
	}
}

// bootstrap creates what a master makes sure of at each start: storage for OpenShift's resources,
// and its stock namespaces, constraints and roles.
func bootstrap(ctx context.Context, backend *kubeapi.Client) error {
	if err := backend.Check(ctx, "/healthz"); err != nil {
		return err
	}
	for _, r := range api.Resources() {
		if !custom(r) {
			continue
		}
		if err := backend.Check(ctx, kubeapi.Path(r, "default", "")+"?limit=1"); err == nil {
			continue
		}
		_, err := backend.Do(ctx, http.MethodPost, "/apis/apiextensions.k8s.io/v1beta1/customresourcedefinitions", definitionOf(r))
		if err != nil && !api.IsAlreadyExists(err) {
			return err
		}
	}
	stock := api.NewStore()
	if err := stock.Seed(api.StockConfig{}); err != nil {
		return err
	}
	for _, r := range []*api.Resource{api.Namespaces, api.SCCs, api.ClusterRoles, api.ClusterRoleBindings, api.Roles, api.RoleBindings, api.ServiceAccounts} {
		for _, object := range stock.List(r, "") {
			object = object.Clone()
			object.Remove("metadata", "resourceVersion")
			// Kubernetes knows only its own finalizer.
			object.Remove("spec", "finalizers")
			if _, err := backend.Create(ctx, object); err != nil && !api.IsAlreadyExists(err) {
				return err
			}
		}
	}
	for _, r := range api.Resources() {
		if custom(r) {
			if err := backend.Check(ctx, kubeapi.Path(r, "default", "")+"?limit=1"); err != nil {
				return err
			}
		}
	}
	return nil
}
