package fault

import (
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/ansible"
	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// These do to the cluster what openshift-ansible 3.10 does, in its order, and stop part of the way.
// They leave out what nothing depends on: its backups, shims, tuning, and DNS and journal settings.
var halfUpgrades = []Fault{
	{Name: "half-upgraded", On: Worker, Effect: "openshift-ansible died after the control plane, on reaching this worker", needs: upgradable, upgrades: true,
		inject: inTurn(upToMasters, each(masters, convertMaster), finishControlPlane, convertEarlierWorkers)},
	{Name: "half-upgraded-masters", On: Cluster, Effect: "openshift-ansible died after etcd and the first master", needs: upgradable, upgrades: true,
		inject: inTurn(upToMasters, convertMaster, (*scene).settle)},
	{Name: "node-group-in-use", On: Cluster, Effect: "As half-upgraded-masters, and the first master follows a group that the inventory lacks", needs: upgradable, upgrades: true,
		inject: inTurn(upToMasters, convertMaster, followOtherGroup, (*scene).settle)},
}

var (
	masters = (*blueprint.Cluster).Masters

	upToMasters = inTurn(
		each(masters, addRepository, allowSigning), createGroups, createDaemonSets, each(masters, convertNode), each(masters, convertEtcd),
		each(firstMaster, script("oc adm migrate storage --include='*' --confirm; oc adm migrate legacy-hpa --confirm")),
	)
)

func firstMaster(c *blueprint.Cluster) []*blueprint.Host { return c.Masters()[:1] }

func upgradable(c *blueprint.Cluster) string {
	if lacks := needsOld(c); lacks != "" {
		return lacks
	}
	for _, h := range c.Nodes() {
		if h.Containerized || h.CRIO {
			return "RPM hosts with Docker"
		}
		if _, defined := c.Group(h.Group); !defined {
			return "an openshift_node_group_name for " + h.Name + " that names a group, as openshift-ansible does"
		}
	}
	for _, h := range c.Masters() {
		if h.Etcd && h.EtcdDataDir != "/var/lib/etcd" {
			return "etcd's data in /var/lib/etcd, where openshift-ansible's pod looks for it"
		}
	}
	if !c.OpenShiftSDN() {
		return "OpenShift SDN"
	}
	return ""
}

// play is openshift-ansible 3.10 on this host.
func (s *scene) play() ansible.Play {
	return ansible.Play{Cluster: s.Cluster, Host: s.Host, Release: blueprint.NewRelease}
}

// NewImage is a component's 3.10 image.
func (s *scene) NewImage(component string) string { return s.play().Image(component) }

func staticPod(name string) func(*scene) error {
	return func(s *scene) error {
		manifest, err := s.play().StaticPod(name)
		return errors.Join(err, s.machine.FS.Put(manifest))
	}
}

// addRepository also updates the excluders, and leaves OpenShift's off.
func addRepository(s *scene) error {
	if !s.Cluster.Product.Enterprise {
		err := s.run("cd /etc/yum.repos.d; sed 's/origin39/origin310/' CentOS-OpenShift-Origin39.repo >CentOS-OpenShift-Origin310.repo")
		if err != nil {
			return err
		}
	}
	return s.run(`yum -q -y update "$prefix*-excluder"; [[ ! -e /usr/sbin/$prefix-excluder ]] || $prefix-excluder unexclude`)
}

func allowSigning(s *scene) error {
	err := s.editYAML(masterConfig, func(config apiserver.Object) {
		config.Set([]string{"/etc/origin/master/ca.crt"}, "kubernetesMasterConfig", "controllerArguments", "cluster-signing-cert-file")
		config.Set([]string{"/etc/origin/master/ca.key"}, "kubernetesMasterConfig", "controllerArguments", "cluster-signing-key-file")
	})
	return errors.Join(err, s.run("systemctl restart $prefix-master-api; systemctl restart $prefix-master-controllers"))
}

func (s *scene) awaitStaticPod(name string) error {
	return s.until("the pod "+name, func() bool { return s.Store.Get(apiserver.Pods, "kube-system", name+"-"+s.Host.NodeName).Ready() })
}

func convertEtcd(s *scene) error {
	if !s.Host.Etcd {
		return nil
	}
	return inTurn(
		script("systemctl stop etcd; systemctl -q disable etcd; systemctl mask etcd etcd_container; systemctl daemon-reload"),
		staticPod("etcd"),
		func(s *scene) error { return s.awaitStaticPod("master-etcd") },
	)(s)
}

func convertMaster(s *scene) error {
	return inTurn(
		script("systemctl stop $prefix-master-api $prefix-master-controllers"),
		migrateMasterConfig,
		script(`sed -E '/^(#|$)/d; s/^([A-Z_]+)=([^"].* .*)/\1="\2"/' /etc/sysconfig/$prefix-master-api >/etc/origin/master/master.env
			mv /etc/sysconfig/$prefix-master-api{,.backup}
			yum -q -y remove $prefix-master
			rm -f /etc/sysconfig/$prefix-master-controllers /usr/lib/systemd/system/$prefix-master-{api,controllers}.service
			systemctl daemon-reload`),
		staticPod("apiserver"), staticPod("controller"),
		func(s *scene) error { return s.awaitStaticPod("master-api") },
		func(s *scene) error { return s.awaitStaticPod("master-controllers") },
	)(s)
}

// migrateMasterConfig plays an operator who has kept the passwords, which the playbooks alone may lose.
func migrateMasterConfig(s *scene) error {
	var failures error
	err := s.editYAML(masterConfig, func(config apiserver.Object) {
		config.Set("docker-registry.default.svc:5000", "imagePolicyConfig", "internalRegistryHostname")
		config.Remove("networkConfig", "clusterNetworkCIDR")
		config.Remove("networkConfig", "hostSubnetLength")
		config.Remove("admissionConfig", "pluginConfig", "PodPreset")
		config.Set([]string{}, "kubernetesMasterConfig", "apiServerArguments", "runtime-config")
		for _, provider := range config.List("oauthConfig", "identityProviders") {
			const home = "/etc/origin/master/htpasswd"
			if file := provider.Str("provider", "file"); file != "" && !strings.HasPrefix(file, "/etc/origin/master/") {
				passwords, err := s.machine.FS.ReadFile(file)
				failures = errors.Join(failures, err, s.machine.FS.WriteFile(home, passwords, 0o600))
				provider.Set(home, "provider", "file")
			}
		}
	})
	return errors.Join(err, failures)
}

func finishControlPlane(s *scene) error {
	s = s.on(nil)
	// The playbook repeats a migration that fails, as the first does on oc's stale cache.
	const migrate = "oc adm migrate storage --include='*' --confirm"
	if err := s.run("oc adm policy reconcile-sccs --confirm --additive-only=true -o name; " + migrate + " || " + migrate); err != nil {
		return err
	}
	for _, addOn := range []struct {
		resource                   *apiserver.Resource
		namespace, name, component string
	}{
		{apiserver.Deployments, "openshift-web-console", "webconsole", "web-console"},
		{apiserver.DeploymentConfigs, "default", "router", "haproxy-router"}, {apiserver.DeploymentConfigs, "default", "docker-registry", "docker-registry"},
	} {
		err := s.update(addOn.resource, addOn.namespace, addOn.name, func(workload apiserver.Object) { setImage(workload, s.NewImage(addOn.component)) })
		if err != nil && !apiserver.IsNotFound(err) {
			return err
		}
	}
	return each(masters, script(`[[ ! -e /usr/sbin/$prefix-excluder ]] || $prefix-excluder exclude`))(s)
}

// convertEarlierWorkers leaves every worker's excluder off, as an aborted run does.
func convertEarlierWorkers(s *scene) error {
	earlier := func(c *blueprint.Cluster) []*blueprint.Host { return c.Workers()[:slices.Index(c.Workers(), s.Host)] }
	uncordon := func(s *scene) error { return s.cordon(!s.Host.Schedulable) }
	return inTurn(each((*blueprint.Cluster).Workers, addRepository), each(earlier, drain, convertNode, uncordon, (*scene).settle))(s)
}
