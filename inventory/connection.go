package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory/internal/userpath"
)

const (
	maxPort = 65535
	// maxTimeout is a day, in seconds.
	maxTimeout = 24 * 60 * 60
)

// Connection says how to reach a host. Port, User, PrivateKeyFile and Timeout are zero where nothing
// sets them, which leaves them to the SSH configuration.
type Connection struct {
	Address                                  string
	Port                                     int
	User, PrivateKeyFile, Password           string
	Local, Become                            bool
	BecomeMethod, BecomeUser, BecomePassword string
	// SSHArgs holds ssh_args, then the common and the extra arguments, split into words.
	SSHArgs []string
	Timeout time.Duration
}

// Connection lays the host's variables over the command line's flags, and those over ansible.cfg.
// Where a setting has two names, the one that Ansible 2.7 prefers wins.
func (h *Host) Connection(flags Connection) Connection {
	base := h.inventory.config.connection
	text := func(names ...string) string { return h.String(h.firstSet(names...), "") }
	c := Connection{
		Address:        cmp.Or(text("ansible_ssh_host", "ansible_host"), flags.Address, h.Name),
		Port:           cmp.Or(h.bounded(h.firstSet("ansible_ssh_port", "ansible_port"), maxPort), flags.Port, base.Port),
		User:           cmp.Or(text("ansible_ssh_user", "ansible_user"), flags.User, base.User),
		PrivateKeyFile: userpath.Expand(cmp.Or(text("ansible_ssh_private_key_file", "ansible_private_key_file"), flags.PrivateKeyFile, base.PrivateKeyFile)),
		Password:       cmp.Or(text("ansible_ssh_pass", "ansible_password", "ansible_ssh_password"), flags.Password),
		Local:          h.isLocal(flags.Local || base.Local),
		Become:         h.Bool(h.firstSet("ansible_become", "ansible_sudo"), flags.Become || base.Become),
		BecomeMethod:   cmp.Or(text("ansible_become_method"), flags.BecomeMethod, base.BecomeMethod, "sudo"),
		BecomeUser:     cmp.Or(text("ansible_become_user", "ansible_sudo_user"), flags.BecomeUser, base.BecomeUser, "root"),
		BecomePassword: cmp.Or(text("ansible_become_password", "ansible_become_pass", "ansible_sudo_password", "ansible_sudo_pass"), flags.BecomePassword),
		SSHArgs:        slices.Concat(h.arguments("ansible_ssh_args", base.SSHArgs), h.arguments("ansible_ssh_common_args", flags.SSHArgs), h.arguments("ansible_ssh_extra_args", nil)),
		Timeout:        cmp.Or(time.Duration(h.bounded(h.firstSet("ansible_ssh_timeout", "ansible_timeout"), maxTimeout))*time.Second, flags.Timeout, base.Timeout),
	}
	if c.Become && c.BecomeMethod != "sudo" {
		h.inventory.usage.fail(finding(checkUnsupported, diag.Error, h.Where("ansible_become_method"),
			fmt.Sprintf("the become method %s is not supported", shownName(c.BecomeMethod)), "Use sudo, or log in as root."))
	}
	return c
}

// firstSet is the first of the names that the host sets, or else the last.
func (h *Host) firstSet(names ...string) string {
	for _, name := range names {
		if h.Has(name) {
			return name
		}
	}
	return names[len(names)-1]
}

func (h *Host) bounded(name string, most int) int {
	n := h.Int(name, 0)
	if n < 0 || n > most {
		h.inventory.usage.fail(finding(checkType, diag.Error, h.Where(name), fmt.Sprintf("%s must be from 1 to %d, not %d", name, most, n), "Correct the number."))
		return 0
	}
	return n
}

func (h *Host) isLocal(fallback bool) bool {
	const name = "ansible_connection"
	switch kind := h.String(name, ""); kind {
	case "":
		return fallback
	case "local":
		return true
	case "ssh", "smart", "paramiko", "paramiko_ssh":
	default:
		h.inventory.usage.fail(finding(checkUnsupported, diag.Error, h.Where(name), fmt.Sprintf("the connection type %s is not supported", shownName(kind)), "Use ssh or local."))
	}
	return false
}

func (h *Host) arguments(name string, fallback []string) []string {
	if !h.Has(name) {
		return fallback
	}
	arguments, err := splitArguments(h.String(name, ""))
	if err != nil {
		h.inventory.usage.fail(finding(checkType, diag.Error, h.Where(name), fmt.Sprintf("%s cannot be split into arguments: %v", name, err), "Close the quote."))
	}
	return arguments
}
