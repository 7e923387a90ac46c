package upgrade

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/inventory"
)

// Request is what the operator asked for. A plan stores it, so that apply needs no flags.
type Request struct {
	// Inventory is the file or folder. If empty, it is found as Ansible finds it.
	Inventory string `json:"inventory"`
	// MoreInventories holds each further -i.
	MoreInventories []string `json:"moreInventories,omitempty"`
	// VaultIDs name the files and prompts that vault passwords come from, and hold no password.
	VaultIDs []inventory.VaultID `json:"vaultIDs,omitempty"`
	// ExtraVars holds each -e that has no secret.
	ExtraVars []string `json:"extraVars,omitempty"`
	// SecretVars counts the extra variables that a plan left out because they hold secrets.
	SecretVars int `json:"secretVars,omitempty"`
	// To is the release or build that the cluster is to get, such as 3.11 or 3.10.45. If empty, the inventory's pins say.
	To string `json:"to,omitempty"`
	// Limit is a host pattern. It narrows the changes, never the checks.
	Limit string `json:"limit,omitempty"`
	// MaxUnavailable is how many nodes are worked on at once: a count or a percentage. If empty, the inventory says.
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// SkipChecks are waivers: NAME or NAME@HOST.
	SkipChecks []string `json:"skipChecks,omitempty"`
	// ForceDrain lets a drain delete pods that nothing would recreate.
	ForceDrain bool `json:"forceDrain,omitempty"`
	// DeleteEmptyDirData lets the run delete the data in emptyDir volumes that its plan lists.
	DeleteEmptyDirData bool `json:"deleteEmptyDirData,omitempty"`
	// Reboot reboots each worker once it is converted, before its pods return.
	Reboot bool `json:"reboot,omitempty"`
	// Examples is a copy of openshift-ansible 3.10, for its templates. If empty, an installed one serves.
	Examples string `json:"examples,omitempty"`
	// RepoURL is a mirror of OKD's packages. If empty, a host without a repository gets the CentOS vault.
	RepoURL string `json:"repoURL,omitempty"`
	// BackupDir gets a folder for each operation. If empty, it is .okdup/backups.
	BackupDir string `json:"backupDir,omitempty"`

	// User is -u. The inventory's own connection settings win over the command line's, as with Ansible.
	User string `json:"user,omitempty"`
	// PrivateKeyFile is --private-key.
	PrivateKeyFile string `json:"privateKeyFile,omitempty"`
	// Become is -b, which runs commands through sudo.
	Become bool `json:"become,omitempty"`
	// SSHArgs is --ssh-common-args.
	SSHArgs string `json:"sshArgs,omitempty"`
}

// DefaultBackupDir is relative to the working directory.
const DefaultBackupDir = ".okdup/backups"

func (r Request) backupDir() string { return cmp.Or(r.BackupDir, DefaultBackupDir) }

// stored is the request without secrets, and with paths that hold in any working directory.
func (r Request) stored(secrets *secret.Redactor) Request {
	given := r.ExtraVars
	r.ExtraVars, r.SecretVars = nil, 0
	for _, vars := range given {
		switch {
		case strings.HasPrefix(vars, "@"):
			r.ExtraVars = append(r.ExtraVars, "@"+absolute(vars[1:]))
		case secret.Mask(secrets.Redact(vars)) == vars:
			r.ExtraVars = append(r.ExtraVars, vars)
		default:
			r.SecretVars++
		}
	}
	if file, isFile := strings.CutPrefix(r.Limit, "@"); isFile {
		r.Limit = "@" + absolute(file)
	}
	r.MoreInventories, r.VaultIDs = slices.Clone(r.MoreInventories), slices.Clone(r.VaultIDs)
	for i, path := range r.MoreInventories {
		r.MoreInventories[i] = absolute(path)
	}
	for i, id := range r.VaultIDs {
		if id.File() != "" {
			r.VaultIDs[i] = id.WithFile(absolute(id.File()))
		}
	}
	r.BackupDir = absolute(r.BackupDir)
	r.Inventory, r.Examples, r.PrivateKeyFile = absolute(r.Inventory), absolute(r.Examples), absolute(r.PrivateKeyFile)
	return r
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" && !strings.HasPrefix(path, "~") {
		return whole
	}
	return path
}

func (o Options) connection() (inventory.Connection, error) {
	args, err := inventory.SplitArguments(o.SSHArgs)
	if err != nil {
		return inventory.Connection{}, diag.Findings{{Check: "connection", Severity: diag.Error, Message: "--ssh-common-args: " + err.Error(), Fix: "quote it as for a shell"}}
	}
	return inventory.Connection{
		User: o.User, PrivateKeyFile: o.PrivateKeyFile, Password: o.Password, Become: o.Become, BecomePassword: o.BecomePassword, SSHArgs: args,
	}, nil
}
