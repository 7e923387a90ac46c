package steps

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file has the files of a new node: okdup's own, the inventory's settings, and for the rest its model's.

const dockerSysconfig, sysctlFile = "/etc/sysconfig/docker", "/etc/sysctl.d/99-openshift.conf"

func overwrite(file string, content []byte, mode fs.FileMode, edits ...string) change.WriteFile {
	return change.WriteFile{Path: file, Content: content, Mode: mode, Edits: edits, Over: true}
}

var configureHost = Step{Name: "configure-host", Title: "Set up the firewall, the runtime, DNS and the kubelet's service",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		service, serviceErr := NodeServiceFiles(in)
		dns, dnsErr := templates.DNS(h.DNS)
		tuned, tunedErr := templates.Tuned(h.Tuned)
		changes := slices.Concat(
			startFirewall(in), kernelSettings(in),
			copyFromModel(in, func(file string) bool { return !neededByYum(file) }), dockerFiles(in),
			InstallFiles(h, slices.Concat(service, dns, tuned)...), upstreamServers(in), Journald(h),
		)
		changes = append(changes,
			nodeSysconfig(in),
			change.Exec("mkdir", "-p", "-m", "0755", facts.PodsDir, facts.RegistryTrust, "/var/lib/origin"),
			change.Exec("ln", "-sfn", facts.NodeClientCA, facts.RegistryTrust+"/node-client-ca.crt"),
		)
		for _, excluder := range h.Excluders {
			changes = append(changes, change.Exec("/sbin/"+excluder, "exclude"))
		}
		return changes, errors.Join(serviceErr, dnsErr, tunedErr)
	},
}

// NodeServiceFiles are the kubelet's launcher and unit, for the host's runtime.
func NodeServiceFiles(in Input) ([]templates.File, error) {
	if in.Host.CRIO() {
		return templates.CRIONodeService(in.Settings.Product)
	}
	return templates.NodeService(in.Settings.Product)
}

func neededByYum(file string) bool {
	return strings.HasPrefix(file, "/etc/yum.repos.d/") || strings.HasPrefix(file, "/etc/pki/")
}

// notCopied are the model's files that are about that machine, or that okdup writes itself. openshift-ansible's
// custom.conf would have Docker restart with the firewall.
var notCopied = []string{
	facts.RepoFile("redhat"), facts.NodeResolvConf, upstreamDNS, "/etc/dnsmasq.d/origin-dns.conf", "/etc/dnsmasq.d/node-dnsmasq.conf",
	dockerSysconfig, facts.StorageSetup, facts.DockerSDNUnit, "/etc/systemd/system/docker.service.d/custom.conf",
	facts.NodeClientCA, facts.NodeKubeconfig, facts.BootstrapKubeconfig,
}

// copiedFiles picks among the model's files. A repository, a key, a login or a multipath setup that the host has of its own stays.
func copiedFiles(intake *facts.Intake, pick func(string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(intake.Has.Files)), func(file string) bool {
		keepsOwn := intake.Files[file].Exists() && (neededByYum(file) || slices.Contains(facts.LoginFiles, file) || file == facts.Multipath)
		return !pick(file) || keepsOwn || slices.Contains(notCopied, file) || intake.Has.Files[file].Kind != host.Regular
	})
}

func copyFromModel(in Input, pick func(string) bool) (changes []change.Change) {
	intake := in.intake()
	for _, file := range copiedFiles(intake, pick) {
		changes = append(changes, modelsCopy(intake, file))
	}
	return changes
}

func modelsCopy(intake *facts.Intake, file string) change.WriteFile {
	original := intake.Has.Files[file]
	return overwrite(file, original.Content, cmp.Or(original.Mode, 0o644), "a copy of "+intake.Model.Name+"'s")
}

// withVariables sets some in an environment file. A plan names them without their values, which may hold passwords.
func withVariables(write change.WriteFile, variables map[string]string) change.WriteFile {
	file := envfile.Parse(write.Content)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		file.Set(name, variables[name])
		write.Edits = append(write.Edits, "set "+name)
	}
	write.Content = file.Bytes()
	return write
}

func dockerFiles(in Input) (changes []change.Change) {
	if !usesDocker(in) {
		return nil
	}
	intake := in.intake()
	sysconfig := modelsCopy(intake, dockerSysconfig)
	if !intake.Has.Files[dockerSysconfig].Exists() {
		sysconfig = overwrite(dockerSysconfig, []byte("OPTIONS='--selinux-enabled --signature-verification=false'\n"), 0o644, "Docker's usual options")
	}
	changes = append(changes, withVariables(withProxy(in, sysconfig), intake.Docker))
	switch {
	case intake.HasStorage():
	case intake.Overlay2:
		changes = append(changes, overlayStorage(intake.StorageDevice))
	case intake.CopiesStorage() && intake.Has.Files[facts.StorageSetup].Exists():
		changes = append(changes, modelsCopy(intake, facts.StorageSetup))
	}
	return changes
}

// overlayStorage is what Docker's first start acts on. The device may be empty.
func overlayStorage(device string) change.Change {
	variables := map[string]string{"STORAGE_DRIVER": "overlay2", "EXTRA_STORAGE_OPTIONS": "--storage-opt overlay2.override_kernel_check=true"}
	what := "overlay2 on the disk that holds /var/lib/docker"
	if device != "" {
		what = "overlay2 on " + device + ", which Docker formats"
		variables["EXTRA_STORAGE_OPTIONS"] += " --storage-opt overlay2.size=40G"
		maps.Copy(variables, map[string]string{
			"DEVS": device, "VG": "docker_vg", "DATA_SIZE": "99%VG",
			"CONTAINER_ROOT_LV_NAME": "docker-root-lv", "CONTAINER_ROOT_LV_SIZE": "100%FREE", "CONTAINER_ROOT_LV_MOUNT_PATH": "/var/lib/docker",
		})
	}
	write := withVariables(overwrite(facts.StorageSetup, nil, 0o644), variables)
	write.Edits = []string{what}
	return write
}

// withProxy gives an environment file the inventory's proxy, and keeps the cluster's own names from going through any.
func withProxy(in Input, write change.WriteFile) change.WriteFile {
	intake := in.intake()
	write = withVariables(write, intake.Proxy)
	file := envfile.Parse(write.Content)
	if file.Get("HTTP_PROXY")+file.Get("HTTPS_PROXY") == "" {
		return write
	}
	direct := strings.FieldsFunc(file.Get("NO_PROXY"), func(r rune) bool { return r == ',' })
	for _, name := range slices.Concat(intake.NoProxy, []string{".cluster.local", ".svc", intake.APIName(), in.Host.Kubelet.NodeName}) {
		if !slices.Contains(direct, name) {
			direct = append(direct, name)
		}
	}
	return withVariables(write, map[string]string{"NO_PROXY": strings.Join(direct, ",")})
}

func nodeSysconfig(in Input) change.Change {
	h, intake := in.Host, in.intake()
	file := facts.Sysconfig(h.NodeUnit())
	original := intake.Model.Files[file]
	write := overwrite(file, original.Content, cmp.Or(original.Mode, 0o600), "a copy of "+intake.Model.Name+"'s")
	variables := map[string]string{"BOOTSTRAP_CONFIG_NAME": h.Group}
	if h.LogLevel != "" {
		variables["DEBUG_LOGLEVEL"] = h.LogLevel
	}
	return withVariables(withVariables(withProxy(in, write), intake.Environment), variables)
}

var swapEntry = regexp.MustCompile(`(?m)^[ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap[ \t]`)

func kernelSettings(in Input) []change.Change {
	intake := in.intake()
	changes := []change.Change{
		overwrite(sysctlFile, []byte("net.ipv4.ip_forward=1\n"), 0o644, "forward the pods' packets"),
		change.Exec("sysctl", "-q", "-p", sysctlFile),
	}
	if fstab := intake.Files[facts.FSTab]; swapEntry.Match(fstab.Content) {
		changes = append(changes, overwrite(fstab.Resolved, swapEntry.ReplaceAll(fstab.Content, []byte("#$0")), 0o644, "comment out the swap entries"))
	}
	// The first line is a heading.
	if bytes.Count(intake.Files[facts.Swaps].Content, []byte("\n")) > 1 {
		changes = append(changes, change.Exec("swapoff", "-a"))
	}
	if in.Host.SELinux {
		args := []string{"setsebool", "-P", "container_manage_cgroup=on"}
		for _, boolean := range intake.Has.Booleans {
			args = append(args, boolean+"=on")
		}
		changes = append(changes, change.Exec(args...))
	}
	return changes
}
