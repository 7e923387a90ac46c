package install

import (
	"errors"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/gluster"
)

// glusterd is for a node that serves bricks with a service of its own.
func (s *hostSetup) glusterd() {
	if pool := s.PoolOf(s.This); pool != nil && !pool.Native {
		s.add(gluster.Files()...)
		s.file("/usr/lib/systemd/system/glusterd.service", 0o644, "gluster/glusterd.service")
		s.units = append(s.units, "glusterd.service")
	}
}

// optional creates the components that only some clusters have.
func (in *Installer) optional(admin *apiserver.Client) (err error) {
	for _, pool := range in.Gluster {
		if !pool.Native {
			continue
		}
		err = errors.Join(err, openProject(admin, pool.Namespace), admin.GrantSCC("privileged", "system:serviceaccount:"+pool.Namespace+":default"))
		for _, h := range pool.Hosts {
			_, failure := admin.Update(apiserver.Nodes, "", h.NodeName, func(node apiserver.Object) { node.Set(pool.Name+"-host", "metadata", "labels", "glusterfs") })
			err = errors.Join(err, failure)
		}
	}
	for _, namespace := range []string{in.Elasticsearch.Namespace, in.Cassandra.Namespace} {
		if namespace != "" {
			err = errors.Join(err, openProject(admin, namespace))
		}
	}
	for _, router := range in.ExtraRouters {
		err = errors.Join(err, openProject(admin, router.Namespace), admin.GrantSCC("hostnetwork", "system:serviceaccount:"+router.Namespace+":default"))
	}
	err = errors.Join(err, in.create(admin, "gluster", "stores", "routers"))
	if in.Catalog {
		const account = "system:serviceaccount:kube-service-catalog:service-catalog-apiserver"
		err = errors.Join(err, openProject(admin, "kube-service-catalog"), admin.GrantSCC("hostmount-anyuid", account), in.create(admin, "catalog"))
	}
	if in.AnsibleBroker {
		err = errors.Join(err, openProject(admin, "openshift-ansible-service-broker"), in.create(admin, "ansible-broker"))
	}
	if in.TemplateBroker {
		err = errors.Join(err, openProject(admin, "openshift-template-service-broker"), in.create(admin, "template-broker"))
	}
	return err
}

// openProject makes sure of a project whose pods may run on any node.
func openProject(admin *apiserver.Client, name string) error {
	open := func(project apiserver.Object) {
		project.Set("", "metadata", "annotations", "openshift.io/node-selector")
	}
	_, err := admin.Update(apiserver.Namespaces, "", name, open)
	if apiserver.IsNotFound(err) {
		project := apiserver.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": apiserver.Object{"name": name}}
		open(project)
		_, err = admin.Create(project)
	}
	return err
}
