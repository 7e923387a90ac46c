package templates

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const staticPodDir = "/etc/origin/node/pods/"

// MasterTools returns master-restart, master-logs and master-exec, for Docker.
func MasterTools() []File { return masterTools("master/") }

// CRIOMasterTools returns the same three for CRI-O.
func CRIOMasterTools() []File { return masterTools("master/crio/") }

func masterTools(folder string) []File {
	var files []File
	for _, name := range []string{"master-exec", "master-logs", "master-restart"} {
		files = append(files, scriptFile("/usr/local/bin/"+name, 0o500, folder+name+".sh"))
	}
	return files
}

// EtcdProfile returns the login script that defines etcdctl2 and etcdctl3.
func EtcdProfile() File {
	return scriptFile("/etc/profile.d/etcdctl.sh", 0o755, "master/etcdctl.sh")
}

// ControlPlaneOptions describe one master. Port and AuditLog come from its master-config.yaml.
type ControlPlaneOptions struct {
	Image string
	Port  int // of servingInfo.bindAddress
	// ProbeHost is where the kubelet finds the API. By default that is loopback, for which it never asks a proxy.
	ProbeHost string
	AuditLog  string // auditConfig.auditFilePath, if any
	// CloudFiles are those that the cloud provider reads outside the usual mounts.
	CloudFiles []string
}

// ControlPlanePods returns the static pods of the API and of the controllers, in that order.
func ControlPlanePods(options ControlPlaneOptions) ([]File, error) {
	if err := requireWord("the control plane's image", options.Image); err != nil {
		return nil, err
	}
	if options.Port < 1 || options.Port > 65535 {
		return nil, fmt.Errorf("the API's port is %d: use 1 to 65535", options.Port)
	}
	options.ProbeHost = cmp.Or(options.ProbeHost, "127.0.0.1")
	auditDir, err := auditMount(options.AuditLog)
	if err != nil {
		return nil, err
	}
	for _, file := range options.CloudFiles {
		if err := checkMountable(file); err != nil {
			return nil, fmt.Errorf("a file of the cloud provider: %w", err)
		}
	}
	data := struct {
		ControlPlaneOptions
		AuditDir string
	}{options, auditDir}
	var files []File
	for _, name := range []string{"apiserver.yaml", "controller.yaml"} {
		file, err := expandFile(staticPodDir+name, 0o600, "pods/"+name, data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// auditMount returns the directory that the API pod needs for its audit log to
// reach the host, or "" if it needs none. Rotation rules out mounting the file.
func auditMount(log string) (string, error) {
	if !path.IsAbs(log) {
		return "", nil
	}
	dir := path.Dir(log)
	if isWithin(dir, "/etc/origin/master", "/etc/origin/cloudprovider", "/var/lib/origin", "/etc/pki", "/dev") {
		return "", nil
	}
	if isWithin(dir, "/var/log/origin") {
		return "/var/log/origin", nil
	}
	if err := checkMountable(dir); err != nil {
		return "", fmt.Errorf("audit log %s: %w; move the log to /var/log/origin", log, err)
	}
	return dir, nil
}

// EtcdOptions describe one etcd member.
type EtcdOptions struct {
	Image    string
	Settings map[string]string // its /etc/etcd/etcd.conf, unquoted: ETCD_DATA_DIR and so on
}

// etcdWorkDir is where the RPM's unit runs etcd, and so where relative paths start.
const etcdWorkDir = "/var/lib/etcd"

type hostMount struct {
	Name, Path string
	ReadOnly   bool
}

// EtcdPod returns a member's static pod. The pod reads the host's etcd.conf and
// mounts every directory and file that the settings name.
func EtcdPod(options EtcdOptions) (File, error) {
	if err := requireWord("etcd's image", options.Image); err != nil {
		return File{}, err
	}
	probe, err := etcdProbe(options.Settings)
	if err != nil {
		return File{}, err
	}
	mounts, err := etcdMounts(options.Settings)
	if err != nil {
		return File{}, err
	}
	return expandFile(staticPodDir+"etcd.yaml", 0o600, "pods/etcd.yaml", struct {
		Image  string
		Probe  []string
		Mounts []hostMount
	}{options.Image, probe, mounts})
}

func etcdProbe(settings map[string]string) ([]string, error) {
	endpoint, _, _ := strings.Cut(settings["ETCD_ADVERTISE_CLIENT_URLS"], ",")
	if err := requireWord("ETCD_ADVERTISE_CLIENT_URLS in etcd.conf", endpoint); err != nil {
		return nil, err
	}
	probe := []string{"etcdctl"}
	if strings.HasPrefix(endpoint, "https://") {
		cert, key := settings["ETCD_PEER_CERT_FILE"], settings["ETCD_PEER_KEY_FILE"]
		ca := cmp.Or(settings["ETCD_PEER_TRUSTED_CA_FILE"], settings["ETCD_PEER_CA_FILE"])
		if cert == "" || key == "" || ca == "" {
			return nil, errors.New("etcd.conf must set ETCD_PEER_CERT_FILE, ETCD_PEER_KEY_FILE and ETCD_PEER_TRUSTED_CA_FILE: the pod's health check uses them")
		}
		probe = append(probe, "--cert-file", etcdPath(cert), "--key-file", etcdPath(key), "--ca-file", etcdPath(ca))
	}
	return append(probe, "--endpoints", endpoint, "cluster-health"), nil
}

func etcdMounts(settings map[string]string) ([]hostMount, error) {
	mounts := []hostMount{
		{Name: "master-config", Path: "/etc/etcd", ReadOnly: true},
		{Name: "master-data", Path: etcdWorkDir},
		{Name: "host-localtime", Path: "/etc/localtime"},
	}
	keys := []string{"ETCD_DATA_DIR", "ETCD_WAL_DIR"}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if strings.HasPrefix(key, "ETCD_") && strings.HasSuffix(key, "_FILE") {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		if settings[key] == "" {
			continue
		}
		wanted := hostMount{
			Name:     strings.ToLower(strings.ReplaceAll(key, "_", "-")),
			Path:     etcdPath(settings[key]),
			ReadOnly: strings.HasSuffix(key, "_FILE"),
		}
		if slices.ContainsFunc(mounts, func(m hostMount) bool {
			return isWithin(wanted.Path, m.Path) && (wanted.ReadOnly || !m.ReadOnly)
		}) {
			continue
		}
		if wanted.Path == mounts[0].Path {
			mounts[0].ReadOnly = false
			continue
		}
		if err := checkMountable(wanted.Path); err != nil {
			return nil, fmt.Errorf("%s in etcd.conf: %w", key, err)
		}
		mounts = append(mounts, wanted)
	}
	return mounts, nil
}

func etcdPath(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(etcdWorkDir, name)
}

func isWithin(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
}

// checkMountable refuses a path that cannot be mounted at the same place in a container.
func checkMountable(name string) error {
	if strings.Contains(name, ":") {
		return fmt.Errorf("%s has a colon, which Docker cannot mount", name)
	}
	system := []string{"/", "/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local", "/usr/local/bin"}
	if slices.Contains(system, name) {
		return fmt.Errorf("mounting %s would hide the image's own files", name)
	}
	return nil
}
