package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Program runs task files.
const Program = "ansible-playbook"

const (
	// runTime is the limit of any command that changes a host.
	runTime   = 6 * time.Hour
	checkTime = 5 * time.Minute
)

// Ansible runs task files with the inventory and the flags that okdup was given.
type Ansible struct {
	Inventories, Flags []string
	// Groups and Variables stand in for those that openshift-ansible's first plays set.
	Groups    map[string][]string
	Variables map[string]string
	// Password and BecomePassword are what the operator typed. Like Vaults, they reach Ansible through its environment.
	Password, BecomePassword string
	Vaults                   []Vault
	// Terminal is set if the operator can answer a task.
	Terminal bool
	// Hide takes the secrets out of Ansible's output.
	Hide func(string) string

	asking sync.Mutex
}

// Vault is one vault password.
type Vault struct{ Label, Password string }

// Target is a host, and its Node's name.
type Target struct {
	Host, Node string
	// Down is set while the host's services are stopped. Ctrl-C then lets the tasks finish, since the run cannot go on without them.
	Down bool
}

type mapping = map[string]any

// Check has Ansible read the inventory and the tasks, and connect to nothing.
func (a *Ansible) Check(ctx context.Context, f *File) error {
	return a.play(ctx, checkTime, Target{}, including("import_tasks", f), nil, "--syntax-check")
}

// Reach has Ansible run a module that changes nothing.
func (a *Ansible) Reach(ctx context.Context, target Target) error {
	return a.play(ctx, checkTime, target, mapping{"gather_facts": false, "tasks": []mapping{{"ping": nil}}}, nil)
}

// Run runs the tasks on one host, and says each line that Ansible prints.
func (a *Ansible) Run(ctx context.Context, f *File, target Target, say func(line string)) error {
	if f.Asks {
		a.asking.Lock()
		defer a.asking.Unlock()
	}
	// Ansible reads the file where it is, so that it finds the files and templates beside it.
	if Read(f.Path).Digest != f.Digest {
		return errors.New("the file has changed since the run began; plan again")
	}
	return a.play(ctx, runTime, target, including("include_tasks", f), say)
}

func including(how string, f *File) mapping {
	return mapping{"vars": mapping{"okdup_hook_file": f.Path}, "tasks": []mapping{{how: "{{ okdup_hook_file }}"}}}
}

func (a *Ansible) play(ctx context.Context, limit time.Duration, target Target, play mapping, say func(string), flags ...string) error {
	dir, err := os.MkdirTemp("", "okdup-hook-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	args, environment, err := a.prepare(dir, target, play)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s did not end within %s", Program, limit))
	defer cancel()
	line := slices.Concat([]string{Program}, flags, args)
	if target.Down {
		// Ansible stays in the terminal's process group so that a task can prompt. It would get Ctrl-C there, so ignore that.
		line = slices.Concat([]string{"/bin/sh", "-c", `trap '' INT HUP; exec "$0" "$@"`}, line)
	}
	output := &lineWriter{hide: a.Hide, say: say}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Env = append(os.Environ(), environment...)
	command.Stdout, command.Stderr = output, output
	// An ssh master that Ansible leaves behind may keep the output open.
	command.WaitDelay = time.Second
	if a.Terminal && say != nil {
		if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
			defer tty.Close()
			command.Stdin = tty
		}
	}
	err = runTied(command)
	_, _ = io.WriteString(output, "\n")
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s: %w%s", Program, err, output.reason())
}

// prepare writes the play and what surrounds the operator's inventory. No secret goes into a file or an argument.
func (a *Ansible) prepare(dir string, target Target, play mapping) (args, environment []string, err error) {
	write := func(name string, content []byte) string {
		name = filepath.Join(dir, name)
		mode := os.FileMode(0o600)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o700
		}
		err = errors.Join(err, os.WriteFile(name, content, mode))
		return name
	}
	document := func(name string, content any) string {
		text, _ := json.Marshal(content) // mappings of texts always encode
		return write(name, text)
	}
	environment = []string{
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=True", "ANSIBLE_RETRY_FILES_ENABLED=False", "ANSIBLE_NOCOLOR=True", "ANSIBLE_NOCOWS=True",
		"ANSIBLE_ASK_PASS=False", "ANSIBLE_BECOME_ASK_PASS=False", "ANSIBLE_ASK_VAULT_PASS=False", "PYTHONUNBUFFERED=1",
	}
	defaults := mapping{}
	for name, value := range a.Variables {
		defaults[name] = value
	}
	for name, password := range map[string]string{"ansible_password": a.Password, "ansible_become_password": a.BecomePassword} {
		if password != "" {
			carrier := "OKDUP_" + strings.ToUpper(name)
			defaults[name] = "{{ lookup('env', '" + carrier + "') }}"
			environment = append(environment, carrier+"="+password)
		}
	}
	var ids []string
	for i, vault := range a.Vaults {
		carrier := fmt.Sprint("OKDUP_VAULT_", i)
		ids = append(ids, vault.Label+"@"+write(fmt.Sprint("vault-", i), []byte("#!/bin/sh\nexec printenv "+carrier+"\n")))
		environment = append(environment, carrier+"="+vault.Password)
	}
	if len(ids) > 0 {
		environment = append(environment, "ANSIBLE_VAULT_IDENTITY_LIST="+strings.Join(ids, ","))
	}

	// The defaults come first, so that the inventory wins. The groups come last, so that each host keeps its inventory_dir.
	args = []string{"--inventory=" + document("defaults.json", mapping{"all": mapping{"vars": defaults}})}
	for _, path := range a.Inventories {
		args = append(args, "--inventory="+path)
	}
	play["name"] = "okdup hook"
	play["hosts"] = "okdup_target"
	args = append(args, "--inventory="+write("groups.json", a.groups(target)))
	args = append(args, a.Flags...)
	args = append(args, document("play.json", []mapping{play}))
	return args, environment, err
}

// groups is written by hand because the order of hosts counts, and a Go map has none.
func (a *Ansible) groups(target Target) []byte {
	quoted := func(text string) string {
		encoded, _ := json.Marshal(text) // a string always encodes
		return string(encoded)
	}
	chosen := ""
	if target.Host != "" {
		chosen = fmt.Sprintf(`%s: {"l_kubelet_node_name": %s}`, quoted(target.Host), quoted(target.Node))
	}
	text := `{"okdup_target": {"hosts": {` + chosen + "}}"
	for name, hosts := range a.Groups {
		var entries []string
		for _, host := range hosts {
			entries = append(entries, quoted(host)+": null")
		}
		text += fmt.Sprintf(`, %s: {"hosts": {%s}}`, quoted(name), strings.Join(entries, ", "))
	}
	return []byte(text + "}")
}
