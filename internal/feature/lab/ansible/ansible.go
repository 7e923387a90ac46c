// Package ansible holds the files and objects that openshift-ansible 3.10 and 3.11 give a cluster, whether
// they install it or upgrade it.
package ansible

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"text/template"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

//go:embed files
var files embed.FS

// Play is one release's playbooks at work on one host. Its exported fields and methods are also what the
// embedded files can use.
type Play struct {
	Cluster *blueprint.Cluster
	Host    *blueprint.Host
	Release string
}

// Last says whether the release is 3.11.
func (p Play) Last() bool { return p.Release == blueprint.LastRelease }

// ImageFormat is the release's image pattern.
func (p Play) ImageFormat() string { return p.Cluster.ImageFormatAt(p.Release) }

// Image is a component's image.
func (p Play) Image(component string) string { return p.Cluster.ImageAt(p.Release, component) }

// EtcdImage is what etcd's static pod runs.
func (p Play) EtcdImage() string {
	if p.Cluster.Product.Enterprise {
		return p.Cluster.Product.Registry(p.Release) + "/rhel7/etcd:" + catalog.EtcdVersion
	}
	return "quay.io/coreos/etcd:v" + catalog.EtcdVersion
}

// Trigger ties a DaemonSet's container to the node image.
func (p Play) Trigger(container string) string {
	return fmt.Sprintf(`[{"from":{"kind":"ImageStreamTag","name":"node:v%s"},"fieldPath":"spec.template.spec.containers[?(@.name==\"%s\")].image"}]`, p.Release, container)
}

// AuditsToHost says whether the API's pod gets a mount for its audit log.
func (p Play) AuditsToHost() bool {
	return strings.Contains(fmt.Sprint(p.Cluster.Audit["auditFilePath"]), "/var/log/origin")
}

// Text fills in an embedded file.
func (p Play) Text(name string) (string, error) {
	var text strings.Builder
	root, err := templates()
	if err == nil {
		err = root.ExecuteTemplate(&text, name, p)
	}
	return text.String(), err
}

var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{"list": func(items ...any) []any { return items }, "json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).ParseFS(files, "files/*")
})

func (p Play) file(path string, mode fs.FileMode, source string) (vfs.Entry, error) {
	text, err := p.Text(source)
	return vfs.File(path, mode, text), err
}

// StaticPod is the manifest of "etcd", "apiserver" or "controller".
func (p Play) StaticPod(name string) (vfs.Entry, error) {
	return p.file("/etc/origin/node/pods/"+name+".yaml", 0o600, name+".yaml")
}

// NodeService lists the files that start the kubelet.
func (p Play) NodeService() ([]vfs.Entry, error) {
	launcher, launcherErr := files.ReadFile("files/launcher.sh") // its braces are oc's
	unit, unitErr := p.file("/etc/systemd/system/"+p.Cluster.Product.Prefix+"-node.service", 0o644, "node.service")
	entries := []vfs.Entry{unit, vfs.File("/usr/local/bin/openshift-node", 0o500, string(launcher)),
		vfs.File("/etc/tmpfiles.d/cleanup-cni.conf", 0o644, "r /etc/cni/net.d/80-openshift-network.conf\nr /etc/origin/openvswitch/conf.db\n"),
	}
	if p.Host.NodeName != p.Host.Hostname {
		entries = append(entries, vfs.File("/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE", 0o644, p.Host.NodeName+"\n"))
	}
	return entries, errors.Join(launcherErr, unitErr)
}

// CreateDaemonSets puts their pods on every node, whatever it runs.
func (p Play) CreateDaemonSets(admin *apiserver.Client) error {
	anywhere := func(project apiserver.Object) {
		project.Set("", "metadata", "annotations", "openshift.io/node-selector")
	}
	project := apiserver.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": apiserver.Object{"name": "openshift-sdn"}}
	anywhere(project)
	_, created := admin.Create(project)
	_, updated := admin.Update(apiserver.Namespaces, "", "openshift-node", anywhere)
	text, err := p.Text("daemonsets.yaml")
	if err != nil {
		return err
	}
	return errors.Join(created, updated,
		admin.GrantSCC("privileged", "system:serviceaccount:openshift-node:sync"), admin.GrantSCC("privileged", "system:serviceaccount:openshift-sdn:sdn"),
		admin.CreateAll(text))
}
