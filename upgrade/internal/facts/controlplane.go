package facts

import (
	"bytes"
	"cmp"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
)

// ControlPlane is a master's configuration, and how its own API answers.
type ControlPlane struct {
	Config    *yamledit.Document
	ConfigErr error
	// Images maps each readable one of the MasterManifests to its image.
	Images map[string]string
	// Mounts has, for each of those manifests, the host's folders that its pod has under their own paths.
	Mounts map[string][]string
	// Version is what this master's API reports, if it is ready. Otherwise APIErr says why not.
	Version string
	APIErr  error

	// AdminContext is the context that okdup uses instead, if admin.kubeconfig's current one is another user's. Otherwise it is empty.
	AdminContext string
}

// ImageFormat is how the master names images.
func (c *ControlPlane) ImageFormat() string { return c.Config.Text(yamledit.At("imageConfig.format")) }

// Address is where the master's own host reaches its API.
func (c *ControlPlane) Address() string { return c.AddressOn(c.Port()) }

// AddressOn is the master's own address with another port.
func (c *ControlPlane) AddressOn(port int) string {
	ip, _, _ := net.SplitHostPort(c.Config.Text(yamledit.At("servingInfo.bindAddress")))
	if ip == "" || net.ParseIP(ip).IsUnspecified() {
		ip = "127.0.0.1"
	}
	return net.JoinHostPort(ip, strconv.Itoa(port))
}

// Port is the API's port.
func (c *ControlPlane) Port() int {
	_, text, _ := net.SplitHostPort(c.Config.Text(yamledit.At("servingInfo.bindAddress")))
	port, _ := strconv.Atoi(text)
	return cmp.Or(port, 8443)
}

// LoopbackKubeconfig is the file with which the master talks to itself.
func (c *ControlPlane) LoopbackKubeconfig() string {
	return c.File("masterClients.openshiftLoopbackKubeConfig")
}

// File is the one that a key names.
func (c *ControlPlane) File(key string) string {
	return resolve(MasterDir, c.Config.Text(yamledit.At(key)))
}

// SchedulerPolicy is the file with the scheduler's predicates and priorities.
func (c *ControlPlane) SchedulerPolicy() string {
	argument := c.Config.Text(yamledit.At("kubernetesMasterConfig.schedulerArguments.policy-config-file.0"))
	return resolve(MasterDir, cmp.Or(argument, c.Config.Text(yamledit.At("kubernetesMasterConfig.schedulerConfigFile"))))
}

// AuditLogKey holds the one path in master-config.yaml that the master writes to.
var AuditLogKey = yamledit.At("auditConfig.auditFilePath")

// PluginDirKey names the controllers' folder of FlexVolume drivers.
var PluginDirKey = yamledit.At("kubernetesMasterConfig.controllerArguments.flex-volume-plugin-dir")

// ContainerPluginDir is the folder of drivers that 3.9 gives a containerized host, in the place of PluginDir.
const ContainerPluginDir, PluginDir = "/etc/origin/kubelet-plugins/volume/exec", "/usr/libexec/kubernetes/kubelet-plugins/volume/exec"

// UsesContainerPluginDir reports whether the controllers have that folder, which the upgrade takes from them.
func (c *ControlPlane) UsesContainerPluginDir() bool {
	return slices.Equal(c.Config.Strings(PluginDirKey), []string{ContainerPluginDir})
}

// Reference is a file that master-config.yaml names.
type Reference struct {
	Key  yamledit.Path
	Path string
	// Needed is true if the key always names a file, and false if the value merely looks like a path.
	Needed bool
}

// notFiles are the keys whose values may start with a slash without naming a file.
var notFiles = []string{
	AuditLogKey.String(), "auditConfig.policyConfiguration", "corsAllowedOrigins", "admissionConfig.pluginConfig.BuildDefaults",
	"kubernetesMasterConfig.apiServerArguments.etcd-servers-overrides", "assetConfig", "policyConfig.bootstrapPolicyFile",
	// OpenShift puts auditConfig's log in the place of this one.
	"kubernetesMasterConfig.apiServerArguments.audit-log-path",
}

// References lists the files that the master may read. That includes names in its own folder, which can be links to elsewhere.
func (c *ControlPlane) References() []Reference {
	var references []Reference
	c.Config.EachString(func(key yamledit.Path, value string) {
		last := key[len(key)-1]
		namesFile := value != "" && (strings.HasSuffix(last, "File") || slices.Contains([]string{"file", "ca", "clientCA", "masterCA"}, last))
		if !namesFile && !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "../") {
			return
		}
		if value == "/dev/null" || c.UsesContainerPluginDir() && slices.Equal(key[:len(key)-1], PluginDirKey) {
			return
		}
		isSecret := slices.Contains([]string{"bindPassword", "clientSecret", "value"}, last)
		isExempt := slices.ContainsFunc(notFiles, func(prefix string) bool { return strings.HasPrefix(key.String(), prefix) })
		if isSecret || isExempt || strings.HasSuffix(last, "URL") {
			return
		}
		references = append(references, Reference{Key: key, Path: resolve(MasterDir, value), Needed: namesFile})
	})
	return references
}

// SeenByPods reports whether both of the master's static pods have a path mounted.
func SeenByPods(file string) bool {
	return under(file, MasterDir, CloudDir, "/etc/pki", "/usr/libexec/kubernetes/kubelet-plugins")
}

// Sees is SeenByPods for a master that runs as pods, with whatever mounts the operator has added to both.
func (c *ControlPlane) Sees(file string) bool {
	return c.APISees(file) && (SeenByPods(file) || under(file, c.Mounts[ControllersManifest]...))
}

// APISees is Sees for the API's pod alone.
func (c *ControlPlane) APISees(file string) bool {
	return SeenByPods(file) || under(file, c.Mounts[APIManifest]...)
}

func mountsOf(pod *yamledit.Document) (mounts []string) {
	var hostPaths []string
	pod.EachString(func(key yamledit.Path, value string) {
		switch name := key.String(); {
		case strings.HasSuffix(name, ".mountPath"):
			mounts = append(mounts, path.Clean(value))
		case strings.HasSuffix(name, ".hostPath.path"):
			hostPaths = append(hostPaths, path.Clean(value))
		}
	})
	return slices.DeleteFunc(mounts, func(mount string) bool { return !slices.Contains(hostPaths, mount) })
}

func under(file string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") })
}

// Move is a file that the master reads today and that its pods would not see.
type Move struct {
	Reference
	// To is where a copy can go. It is empty for what cannot be copied, such as a folder.
	To string
}

// Moves finds a place that the pods see for each file that needs one.
func (h *Host) Moves() []Move {
	var moves []Move
	taken := map[string]string{}
	for _, reference := range h.ControlPlane.References() {
		file := h.Files[reference.Path]
		if SeenByPods(reference.Path) && SeenByPods(cmp.Or(file.Resolved, reference.Path)) {
			continue
		}
		move := Move{Reference: reference}
		for _, home := range reference.Homes() {
			present := h.Files[home]
			free := !present.Exists() || present.Link == "" && bytes.Equal(present.Content, file.Content)
			takenByOther := taken[home] != "" && taken[home] != reference.Path
			if file.Kind == host.Regular && free && !takenByOther {
				move.To = home
				taken[home] = reference.Path
				break
			}
		}
		moves = append(moves, move)
	}
	return moves
}

// AuditLog is where the API's pod will write its audit log, if anywhere. A log that no mount
// covers moves to the one folder that openshift-ansible's later playbooks accept.
func (c *ControlPlane) AuditLog() string {
	log := c.Config.Text(AuditLogKey)
	file := resolve(MasterDir, log)
	if log == "" || log == "-" || SeenByPods(file) || under(file, "/var/lib/origin", path.Clean(auditDir)) {
		return log
	}
	return auditDir + path.Base(log)
}

const auditDir = "/var/log/origin/"

// Homes are the places in the master's folder for a copy of the file: under its own name, or, if
// that is taken, under its whole path.
func (r Reference) Homes() []string {
	return []string{path.Join(MasterDir, path.Base(r.Path)), path.Join(MasterDir, strings.ReplaceAll(r.Path[1:], "/", "-"))}
}

// MasterManifests are the static pods that run OpenShift's own code. etcd is left out: its image does not follow OpenShift's builds.
var MasterManifests = []string{APIManifest, ControllersManifest}
