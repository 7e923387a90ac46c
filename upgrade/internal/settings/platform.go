package settings

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/inventory"
)

// Platform is what the inventory wants of a node's platform. What the node runs on is read from the node.
type Platform struct {
	// PublicNames are the name and address that a cloud has given the host, if the inventory says.
	PublicNames []string
	// Login is nil without oreg_auth_user.
	Login *Login
	// Docker is the version that an older Docker is upgraded to, or empty to leave it.
	Docker string
	// ExternalOVS says that OpenShift SDN uses the host's own Open vSwitch, which no host can tell.
	ExternalOVS bool
	// RebootMaster reboots a master once it is converted.
	RebootMaster bool
}

// OldestDocker is the first Docker that the target release runs on, and the last that EL7 has.
const OldestDocker = "1.13"

// Login is an account at the registry that the images come from.
type Login struct {
	// Registry is empty unless oreg_host names one.
	Registry       string
	User, Password string
	// Replace puts it in the place of a login that the host has.
	Replace bool
}

var registryName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(:\d+)?$`)

func (r *reader) platform(h *inventory.Host) Platform {
	return Platform{
		Login: r.login(h), Docker: r.docker(h), RebootMaster: h.InGroup("masters") && r.restartsSystem(h),
		PublicNames: publicNames(h),
		// One DaemonSet serves every node.
		ExternalOVS: r.inv.Hosts("masters")[0].Bool("openshift_use_external_openvswitch", false),
	}
}

// publicNames passes over a value that only Ansible can work out, such as one from a cloud's gathered facts.
func publicNames(h *inventory.Host) []string {
	var names []string
	for _, variable := range []string{"openshift_public_ip", "openshift_public_hostname"} {
		if _, known := h.Peek(variable); known {
			names = append(names, strings.Fields(h.String(variable, ""))...)
		}
	}
	return names
}

func (r *reader) restartsSystem(h *inventory.Host) bool {
	const variable = "openshift_rolling_restart_mode"
	mode := h.String(variable, "services")
	if mode != "services" && mode != "system" {
		r.refuse("setting", h.Where(variable), fmt.Sprintf("%s is %q", variable, mode), "set it to services or system")
	}
	return mode == "system"
}

var dockerVersion = regexp.MustCompile(`^(\d+(?:\.\d+){1,2})(-[\w.]+)?$`)

// docker returns the Docker version to upgrade to. It drops the RPM's release, which openshift-ansible does not compare either.
func (r *reader) docker(h *inventory.Host) string {
	if !h.Bool("docker_upgrade", true) {
		return ""
	}
	text := h.String("docker_version", OldestDocker)
	match := dockerVersion.FindStringSubmatch(text)
	if match == nil {
		r.refuse("setting", h.Where("docker_version"), fmt.Sprintf("docker_version is %q, which is not a version", text),
			"write docker_version=1.13.1, or remove the line")
		return ""
	}
	return match[1]
}

func (r *reader) login(h *inventory.Host) *Login {
	login := &Login{User: h.String("oreg_auth_user", "")}
	if login.User == "" {
		return nil
	}
	login.Registry, login.Password = h.String("oreg_host", ""), h.String("oreg_auth_password", "")
	login.Replace = h.Bool("oreg_auth_credentials_replace", false)
	switch {
	case login.Password == "":
		r.refuse("setting", h.Where("oreg_auth_user"), "oreg_auth_user is set, and oreg_auth_password is missing or empty", "set both, or neither")
	case strings.Contains(login.User, ":"):
		r.refuse("setting", h.Where("oreg_auth_user"), "oreg_auth_user has a colon, which a registry takes for the end of the name",
			"give the password in oreg_auth_password")
	case login.Registry != "" && !registryName.MatchString(login.Registry):
		r.refuse("setting", h.Where("oreg_host"), fmt.Sprintf("oreg_host is %q, which is not a registry's name", login.Registry),
			"write it as HOST or HOST:PORT")
	default:
		return login
	}
	return nil
}
