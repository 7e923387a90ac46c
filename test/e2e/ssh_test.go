//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/etcd"
)

const (
	sshHost = "one.lab.test"
	// secret is every password and passphrase.
	secret = "open sesame $1"
)

// Each account takes only the key ~/ops, and "inner" only from the host itself, as if through a bastion.
const accounts = `
for user in ops asks inner plain; do
	useradd --create-home --shell /bin/bash "$user"
	echo "$user:$SECRET" | chpasswd
	install -d -o "$user" -m 700 "/home/$user/.ssh"
	echo "$KEY" | install -o "$user" -m 600 /dev/stdin "/home/$user/.ssh/authorized_keys"
done
sed -i "s/^/from=\"$(hostname -i)\" /" /home/inner/.ssh/authorized_keys
printf '%s\n' 'ops,inner ALL=(ALL) NOPASSWD: ALL' 'asks ALL=(ALL) ALL' >/etc/sudoers.d/accounts
cp /home/ops/.bashrc /root/bashrc.quiet`

// login is one way in which operators reach their hosts.
type login struct {
	name string
	// sshd and sudoers are settings of the host; onHost and onOperator are scripts that run first.
	sshd, sudoers, onHost, onOperator string
	// vars go into the inventory; flags on the command line; wrapper is a script that ends in "$@", which is okdup.
	vars, wrapper string
	flags         []string
	// With answers, okdup has a terminal.
	answers []answer
	// refusal is what okdup must say. With none it must do its work.
	refusal string
	// afterwards is a script on the operator's machine that must succeed.
	afterwards string
}

const (
	asOps       = "ansible_user=ops\nansible_become=true\nansible_ssh_private_key_file=~/ops\n"
	asAsks      = "ansible_user=asks\nansible_become=true\nansible_ssh_private_key_file=~/ops\n"
	asInner     = "ansible_user=inner\nansible_become=true\nansible_ssh_private_key_file=~/ops\n"
	sudoSecret  = "ansible_become_pass='" + secret + "'\n"
	requireTTY  = "Defaults requiretty"
	forgetHost  = ": >~/.ssh/known_hosts"
	knowsHost   = "ssh -o BatchMode=yes -o StrictHostKeyChecking=yes " + sshHost + " true"
	bastion     = `printf 'Host bastion\n  HostName ` + sshHost + `\n  User root\n' >~/.ssh/config`
	wrongKey    = `echo "` + sshHost + ` $(cat ~/ops.pub)" >~/.ssh/known_hosts`
	keptWrongly = `grep -qF "$(cut -d' ' -f2 ~/ops.pub)" ~/.ssh/known_hosts && [ "$(wc -l <~/.ssh/known_hosts)" = 1 ]`
)

var logins = []login{
	{name: "root", vars: "ansible_user=root"},
	{name: "sudo", vars: asOps},
	{name: "missing key file", flags: []string{"-u", "ops", "--private-key", "no/such/key", "-b"}, refusal: "no/such/key"},
	{name: "no sudo asked for", vars: "ansible_user=ops\nansible_ssh_private_key_file=~/ops", refusal: "cannot become root"},
	{name: "not in sudoers", vars: strings.Replace(asOps, "=ops", "=plain", 1) + sudoSecret, refusal: "cannot become root"},
	{name: "sudo password", vars: asAsks + sudoSecret},
	{name: "sudo password that is not needed", vars: asOps + sudoSecret},
	{name: "sudo password typed", vars: asAsks, flags: []string{"-K"}, answers: []answer{{"sudo password:", secret}}},
	{name: "sudo password missing", vars: asAsks, refusal: "cannot become root"},
	{name: "sudo password wrong", vars: asAsks + "ansible_become_pass=wrong-one", refusal: "cannot become root"},
	{name: "requiretty", sudoers: requireTTY, vars: asOps},
	{name: "requiretty and a password", sudoers: requireTTY, vars: asAsks + sudoSecret},
	{name: "requiretty and a wrong password", sudoers: requireTTY, vars: asAsks + "ansible_become_pass=wrong-one", refusal: "cannot become root"},

	{name: "no forwarding", sshd: "AllowTcpForwarding no", vars: asOps},
	{name: "one session", sshd: "MaxSessions 1", vars: asOps},
	{name: "all restrictions at once", sshd: "AllowTcpForwarding no\nMaxSessions 2", sudoers: requireTTY, vars: asAsks + sudoSecret},
	{name: "banner and noisy profile", sshd: "Banner /etc/yum.conf", vars: asOps, onHost: `echo 'echo Welcome; echo "disk is full" >&2; printf "no line end"' >/home/ops/.bashrc`},

	{name: "agent", vars: "ansible_user=ops\nansible_become=true", wrapper: `exec ssh-agent bash -c 'ssh-add -q ~/ops && "$@"' - "$@"`},
	{name: "no key", vars: "ansible_user=ops\nansible_become=true", refusal: "login failed"},
	{name: "encrypted key", vars: strings.Replace(asOps, "~/ops", "~/locked", 1), answers: []answer{{"Passphrase for", secret}}},
	{name: "encrypted key and no terminal", vars: strings.Replace(asOps, "~/ops", "~/locked", 1), refusal: "passphrase"},
	{name: "password", sshd: "PubkeyAuthentication no", vars: "ansible_user=ops\nansible_become=true\nansible_ssh_pass='" + secret + "'"},
	{name: "password typed", sshd: "PubkeyAuthentication no", flags: []string{"-u", "ops", "-b", "-k"}, answers: []answer{{"SSH password:", secret}}},
	{name: "password wrong", sshd: "PubkeyAuthentication no", vars: "ansible_user=ops\nansible_become=true\nansible_ssh_pass=wrong-one", refusal: "login failed"},

	{name: "ssh_config", sshd: "Port 2222", vars: "ansible_host=production\nansible_become=true",
		onOperator: `printf 'Host prod*\n  HostName ` + sshHost + `\n  HostKeyAlias ` + sshHost + `\n  Port 2222\n  User ops\n  IdentityFile ~/ops\n' >~/.ssh/config`},
	{name: "no jump host", vars: asInner, refusal: "login failed"},
	{name: "ProxyJump", vars: asInner, onOperator: bastion + `; printf 'Host *.lab.test\n  ProxyJump bastion\n' >>~/.ssh/config`},
	{name: "ProxyCommand", vars: asInner, onOperator: bastion + `; printf 'Host *.lab.test\n  ProxyCommand ssh -W %%h:%%p bastion\n' >>~/.ssh/config`},
	{name: "ProxyJump in the inventory", vars: asInner + "ansible_ssh_common_args='-o ProxyJump=root@" + sshHost + "'"},
	{name: "ProxyCommand in the inventory", vars: asInner + `ansible_ssh_common_args='-o ProxyCommand="ssh -q -W %h:%p root@` + sshHost + `"'`},

	{name: "unknown host key", onOperator: forgetHost, refusal: "--accept-new-host-keys", afterwards: "[ ! -s ~/.ssh/known_hosts ]"},
	{name: "unknown host key, accepted by flag", onOperator: forgetHost, flags: []string{"--accept-new-host-keys"}, afterwards: knowsHost},
	{name: "unknown host key, yes", onOperator: forgetHost, answers: []answer{{"(yes/no)", "yes"}}, afterwards: knowsHost},
	{name: "unknown host key, no", onOperator: forgetHost, answers: []answer{{"(yes/no)", "no"}}, refusal: "host key refused", afterwards: "[ ! -s ~/.ssh/known_hosts ]"},
	{name: "hashed host key", onOperator: "ssh-keygen -q -H"},
	{name: "changed host key", onOperator: wrongKey, flags: []string{"--accept-new-host-keys"}, refusal: "host key refused", afterwards: keptWrongly},
}

// Each login runs the prepare phase, which has commands, tunnels to the API and etcd, an upload and a download.
func TestSSH(t *testing.T) {
	t.Parallel()
	c := start(t, "all-in-one")
	inventory := c.addAccounts()
	for _, l := range logins {
		t.Run(l.name, func(t *testing.T) { c.in(t).try(l, strings.Replace(inventory, "VARS", l.vars, 1)) })
	}

	for user, vars := range map[string]string{"root": "", "asks": "ansible_become=true\n" + sudoSecret} {
		t.Run("local as "+user, func(t *testing.T) {
			c := c.in(t)
			c.on(sshHost, "systemctl stop sshd; rm -f /etc/sudoers.d/case "+repositoryFile)
			command := c.HostCommand(t.Context(), sshHost, "runuser", "--login", user, "--command", "cat >hosts && /opt/lab/bin/okdup apply -i hosts --yes --phase prepare")
			command.Stdin = strings.NewReader(strings.Replace(inventory, "VARS", "ansible_connection=local\n"+vars, 1))
			c.succeed(command)
			c.expect(sshHost, "stat -c %U "+repositoryFile+" $(find ~"+user+"/.okdup -name '*.db')", "root\n"+user)
		})
	}
}

const repositoryFile = "/etc/yum.repos.d/CentOS-OpenShift-Origin310.repo"

// addAccounts returns the inventory with VARS in the place of its login.
func (c *cluster) addAccounts() string {
	key := c.locally(`cd; cp .ssh/known_hosts known; ssh-keygen -q -t rsa -b 2048 -N '' -f ops; cp ops locked; ssh-keygen -q -p -N '` + secret + `' -f locked >/dev/null; cat ops.pub`)
	c.on(sshHost, "KEY='"+key+"' SECRET='"+secret+"'"+accounts)
	return strings.Replace(string(readFile(c.t, filepath.Join(c.Dir, "hosts"))), "ansible_user=root\n", "VARS\n", 1)
}

// arrange sets both ends up for a login, with the inventory in the file "login", and leaves the prepare phase some work.
func (c *cluster) arrange(l login, inventory string) {
	c.on(sshHost, `echo '`+l.sshd+`' >/etc/ssh/sshd_config.d/case.conf; echo '`+l.sudoers+`' >/etc/sudoers.d/case
		cp /root/bashrc.quiet /home/ops/.bashrc; rm -f `+repositoryFile+"; systemctl restart sshd\n"+l.onHost)
	c.locally("cp ~/known ~/.ssh/known_hosts; rm -f ~/.ssh/config\n" + l.onOperator)
	must(c.t, os.WriteFile(filepath.Join(c.Dir, "login"), []byte(inventory), 0o600))
}

func (c *cluster) try(l login, inventory string) {
	t := c.t
	c.arrange(l, inventory)
	earlier := c.snapshots()

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	args := slices.Concat([]string{"okdup", "apply", "-i", "login", "--yes", "--phase", "prepare"}, l.flags)
	if l.wrapper != "" {
		args = append([]string{"bash", "-c", l.wrapper, "-"}, args...)
	}
	var output string
	var code int
	if command := c.Command(ctx, args...); l.answers != nil {
		output, code = c.converse(command, l.answers)
	} else {
		output, code = c.finish(command)
	}

	snapshots, uploaded := c.snapshots(), c.on(sshHost, "grep -cs '^baseurl=https://' "+repositoryFile+" || true") == "1"
	switch worked := len(snapshots) > len(earlier); {
	case ctx.Err() != nil:
		t.Errorf("okdup hung:\n%s", output)
	case l.refusal != "" && (code == 0 || worked || uploaded || !strings.Contains(output, l.refusal)):
		t.Errorf("want a refusal with %q and no change; got exit status %d:\n%s", l.refusal, code, output)
	case l.refusal == "" && (code != 0 || !worked || !uploaded):
		t.Errorf("exit status %d, snapshot fetched %t, file uploaded %t:\n%s", code, worked, uploaded, output)
	case l.refusal == "":
		must(t, etcd.VerifySnapshot(snapshots[len(snapshots)-1]))
	default:
		t.Log(strings.TrimSpace(output))
	}
	// The terminal may echo what is typed before okdup has turned that off.
	if l.answers == nil && strings.Contains(output, secret) || c.locally("grep -rlF '"+secret+"' .okdup || true") != "" {
		t.Errorf("the secret is on the screen or under .okdup:\n%s", output)
	}
	if l.afterwards != "" {
		c.locally(l.afterwards)
	}
}
