//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
)

// tasked is the worker whose hooks are task files. Ansible takes seconds to start, so the others have a script.
const tasked = "node2.lab.test"

// addHooks gives every host all its hooks. They write where expectHostAsBefore does not look.
func (c *cluster) addHooks() {
	c.t.Helper()
	must(c.t, os.CopyFS(c.Dir, os.DirFS("hooks")))
	// The home's path is too long for the socket of a shared connection.
	config := "[ssh_connection]\nssh_args = -o ControlMaster=no\npipelining = True\n[defaults]\nvault_password_file = " + filepath.Join(c.Dir, "vault-password")
	must(c.t, os.WriteFile(filepath.Join(c.Home(), ".ansible.cfg"), []byte(config), 0o600))
	c.locally(`echo opens-the-vault >vault-password
printf %s token-of-the-balancer | ansible-vault encrypt_string --stdin-name balancer_token >>host_vars/` + tasked + ".yml")
}

// expectHooksRanOnce takes what the run printed that upgraded the last worker.
func (c *cluster) expectHooksRanOnce(printed string) {
	c.t.Helper()
	for _, h := range c.Cluster.Nodes() {
		want := "node_upgrade_pre_drain 3.9.0\nnode_upgrade_pre 3.9.0\nnode_upgrade 3.10.0\nnode_upgrade_post 3.10.0"
		if h.Master {
			want = "master_upgrade_pre 3.10.0 service\nmaster_upgrade 3.10.0\nmaster_upgrade_post 3.10.0 pod"
		} else if h.Name == tasked {
			want = "cordoned=true token-of-the-balancer\nnode_upgrade_pre 3.9.0\nnode_upgrade 3.10.0\ncordoned=false token-of-the-balancer"
		}
		c.expect(h.Name, "cat /var/tmp/hooks", want)
	}
	if logs := c.locally("cat .okdup/logs/*"); !strings.Contains(printed, "the balancer takes [redacted]") || strings.Contains(printed+logs, "token-of-the-balancer") {
		c.t.Errorf("the tasks' message is to be shown, without its secret:\n%s", printed)
	}
}
