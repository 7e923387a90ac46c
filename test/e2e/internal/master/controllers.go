//go:build linux

package master

import (
	"cmp"
	"context"
	"log"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const kubernetesControllers = "csrsigning,daemonset,deployment,disruption,garbagecollector,job,namespace,node,persistentvolume-binder," +
	"podgc,replicaset,replicationcontroller,serviceaccount,serviceaccount-token,statefulset"

// Controllers is "openshift start master controllers". It ends when either Kubernetes program does,
// as on losing its lease.
func Controllers(ctx context.Context, version string, args []string) error {
	config, listen, err := load(blueprint.Release(version), args)
	if err != nil {
		return err
	}
	kubeconfig := config.Resolve(config.MasterClients.OpenShiftLoopbackKubeConfig)
	loopback, err := kubeapi.FromFile(kubeconfig)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return serve(ctx, config, cmp.Or(listen, config.ServingInfo.BindAddress), link.Healthy(), system.NotifyReady)
	})
	onceServed := func(run func() error) {
		group.Go(func() error {
			err := system.Retry(ctx, 500*time.Millisecond, func() error { return loopback.Check(ctx, "/healthz") })
			if err != nil {
				return err
			}
			return run()
		})
	}
	kubernetes := config.KubernetesMasterConfig
	onceServed(func() error {
		return runReal(ctx, "kube-controller-manager", map[string]string{
			"kubeconfig": kubeconfig, "kube-api-content-type": "application/json", "kube-api-qps": "200", "kube-api-burst": "400",
			"address": "127.0.0.1", "controllers": kubernetesControllers, "flex-volume-plugin-dir": "/run/kubelet-plugins",
			"leader-elect": "true", "leader-elect-resource-lock": "configmaps",
			"root-ca-file":                     config.Resolve(config.ServiceAccountConfig.MasterCA),
			"service-account-private-key-file": config.Resolve(config.ServiceAccountConfig.PrivateKeyFile),
		}, kubernetes.ControllerArguments)
	})
	onceServed(func() error {
		return runReal(ctx, "kube-scheduler", map[string]string{
			"kubeconfig": kubeconfig, "address": "127.0.0.1", "policy-config-file": config.Resolve(kubernetes.SchedulerConfigFile),
			"leader-elect": "true", "leader-elect-resource-lock": "configmaps",
		}, kubernetes.SchedulerArguments)
	})
	onceServed(func() error {
		settings := controller.Config{OnlyOpenShift: true, DefaultNodeSelector: config.ProjectConfig.DefaultNodeSelector}
		for system.Sleep(ctx, time.Second) {
			if leads(ctx, loopback) {
				runOpenShiftControllers(ctx, loopback, settings)
			}
		}
		return nil
	})
	return group.Wait()
}

// leads says whether this host's kube-controller-manager holds the lease. OpenShift's controllers go with it.
func leads(ctx context.Context, client *kubeapi.Client) bool {
	lock, _ := client.Get(ctx, api.ConfigMaps, "kube-system", "kube-controller-manager") // without an answer nobody leads
	lease, _ := api.ParseJSON([]byte(lock.Annotation("control-plane.alpha.kubernetes.io/leader")))
	hostname, err := os.Hostname()
	return err == nil && lease.Str("holderIdentity") == hostname
}

// runOpenShiftControllers returns when the host no longer leads, or after a failed write, which a
// fresh start then tries again.
func runOpenShiftControllers(ctx context.Context, client *kubeapi.Client, settings controller.Config) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replica := api.NewReplica(watchful{kubeapi.Origin{Context: ctx, Client: client}, cancel})
	var feeds []*kubeapi.Feed
	for _, r := range []*api.Resource{
		api.Namespaces, api.Pods, api.ReplicationControllers, api.DeploymentConfigs, api.ImageStreams, api.DaemonSets, api.Deployments, api.StatefulSets,
	} {
		feeds = append(feeds, client.Follow(ctx, replica, r, "", func(err error) { system.Failed("Watching "+r.Name, err) }))
	}
	for slices.ContainsFunc(feeds, func(feed *kubeapi.Feed) bool { return !feed.Listed() }) {
		if !system.Sleep(ctx, 100*time.Millisecond) {
			return
		}
	}
	log.Print("Started OpenShift's controllers")
	defer controller.Start(replica, settings).Stop()
	for system.Sleep(ctx, 2*time.Second) && leads(ctx, client) {
	}
}

// watchful reports the failures that the controllers, written for a store in memory, would not retry.
type watchful struct {
	kubeapi.Origin
	failed func()
}

func (w watchful) Write(event api.Event) (api.Object, error) {
	object, err := w.Origin.Write(event)
	if err != nil && !api.IsConflict(err) && !api.IsNotFound(err) {
		system.Failed("Writing "+event.Object.Kind()+" "+event.Object.Key(), err)
		w.failed()
	}
	return object, err
}
