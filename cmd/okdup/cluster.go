package main

import (
	"errors"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade"
)

// clusterFlags are those of every command that reads a cluster.
func clusterFlags(more ...cli.Flag) []cli.Flag {
	limit := &cli.StringFlag{Name: "limit", Aliases: []string{"l"}, Usage: "work only on the hosts that match `PATTERN`; all are still checked"}
	return connectionFlags(append(more, limit, skipCheckFlag())...)
}

// connectionFlags are those of every command that reaches the hosts.
func connectionFlags(more ...cli.Flag) []cli.Flag {
	const connection = "connection"
	return slices.Concat([]cli.Flag{inventoryFlag(), extraVarsFlag()}, more, []cli.Flag{
		&cli.StringFlag{Name: "lab", Usage: "reach the hosts of the lab in `DIR`, and nothing else", TakesFile: true},
		&cli.StringFlag{Name: "user", Aliases: []string{"u"}, Usage: "log in as `USER`", Category: connection},
		&cli.StringFlag{Name: "private-key", Aliases: []string{"key-file"}, Usage: "log in with the key in `FILE`", Category: connection, TakesFile: true},
		&cli.BoolFlag{Name: "ask-pass", Aliases: []string{"k"}, Usage: "ask for the login password", Category: connection, DisableDefaultText: true},
		&cli.BoolFlag{Name: "become", Aliases: []string{"b"}, Usage: "become root with sudo", Category: connection, DisableDefaultText: true},
		&cli.BoolFlag{Name: "ask-become-pass", Aliases: []string{"K"}, Usage: "ask for the sudo password", Category: connection, DisableDefaultText: true},
		&cli.StringFlag{Name: "ssh-common-args", Usage: "take ssh's `OPTIONS`, such as -F or -J", Category: connection},
		&cli.BoolFlag{Name: "accept-new-host-keys", Usage: "trust and record the key of a host that is not known yet", Category: connection, DisableDefaultText: true},
		&cli.IntFlag{
			Name: "forks", Aliases: []string{"f"}, Usage: "read or prepare `N` hosts at once", DefaultText: "ansible.cfg, or 20", Category: connection,
			Action: func(_ *cli.Context, n int) error {
				if n < 1 {
					return usagef("--forks must be at least 1")
				}
				return nil
			},
		},
	})
}

// planFlags are the flags that decide which changes are planned.
func planFlags() []cli.Flag {
	target := release.Default.Name
	return []cli.Flag{
		verboseFlag(), forceDrainFlag(), deleteEmptyDirDataFlag(),
		&cli.StringFlag{Name: "to", Usage: "go to the release or `BUILD`, such as " + release.Default.Next().Name + " or " + target + ".45", DefaultText: "a newer one that the inventory pins"},
		&cli.BoolFlag{Name: "reboot", Usage: "reboot each worker while it is drained", DisableDefaultText: true},
		maxUnavailableFlag(), repoURLFlag(),
		&cli.StringFlag{Name: "examples", Usage: "load the default templates from openshift-ansible " + target + " in `DIR`", DefaultText: "an installed one", TakesFile: true},
	}
}

// requestOf is a saved request, overridden by the flags that the command line sets.
func requestOf(c *cli.Context, request upgrade.Request) upgrade.Request {
	request.Inventory, request.BackupDir = report.Path(request.Inventory), report.Path(request.BackupDir)
	for name, field := range map[string]*string{
		"limit": &request.Limit, "examples": &request.Examples, "repo-url": &request.RepoURL, "max-unavailable": &request.MaxUnavailable, "backup-dir": &request.BackupDir,
		"user": &request.User, "private-key": &request.PrivateKeyFile, "ssh-common-args": &request.SSHArgs,
	} {
		if c.IsSet(name) {
			*field = c.String(name)
		}
	}
	given := inventoryOptions(c)
	if len(given.Paths) > 0 {
		request.Inventory, request.MoreInventories = given.Paths[0], given.Paths[1:]
	}
	request.VaultIDs = slices.Concat(given.VaultIDs, request.VaultIDs)
	request.ExtraVars = slices.Concat(request.ExtraVars, c.StringSlice("extra-vars"))
	request.SkipChecks = slices.Concat(request.SkipChecks, waivers(c))
	request.ForceDrain = request.ForceDrain || c.Bool("force-drain")
	request.DeleteEmptyDirData = request.DeleteEmptyDirData || c.Bool("delete-emptydir-data")
	request.Reboot = request.Reboot || c.Bool("reboot")
	request.Become = request.Become || c.Bool("become")
	return request
}

// planRequest is requestOf for the commands that have planFlags.
func planRequest(c *cli.Context, request upgrade.Request) upgrade.Request {
	if c.IsSet("to") {
		request.To = c.String("to")
	}
	return requestOf(c, request)
}

// openCluster takes a nil log for none.
func openCluster(c *cli.Context, request upgrade.Request, log io.Writer) (*upgrade.Client, error) {
	options := upgrade.Options{Request: request, AcceptNewHostKeys: c.Bool("accept-new-host-keys"), Forks: c.Int("forks"), Log: log, Keyring: keyringOf(c.Context)}
	if c.IsSet("wait-timeout") {
		options.WaitLimit = c.Duration("wait-timeout")
	}
	var err error
	if c.IsSet("lab") {
		options.Lab, err = openLab(c.String("lab"))
	} else if !c.Bool("offline") {
		options.Prompt = remote.Terminal()
		err = askPasswords(c, &options)
	}
	if err != nil {
		return nil, err
	}
	if c.Bool("offline") {
		return upgrade.Open(options)
	}
	return upgrade.OpenGathering(c.Context, options)
}

func askPasswords(c *cli.Context, options *upgrade.Options) (err error) {
	ask := func(flag, prompt string, into *string) {
		switch {
		case err != nil || !c.Bool(flag):
		case options.Prompt == nil:
			err = usagef("--%s needs a terminal; without one, give the password as an inventory variable", flag)
		default:
			*into, err = options.Prompt.Secret(c.Context, prompt)
		}
	}
	ask("ask-pass", "SSH password: ", &options.Password)
	ask("ask-become-pass", "sudo password: ", &options.BecomePassword)
	return err
}

func openLab(dir string) (*upgrade.Lab, error) {
	access, err := lab.Open(dir)
	if errors.Is(err, lab.ErrNotRunning) {
		return nil, diag.Findings{{Check: "lab", Severity: diag.Error, File: dir, Message: "no lab is running here", Fix: "start one: okdup lab up -i INVENTORY --dir " + dir}}
	} else if err != nil {
		return nil, err
	}
	pinned := &upgrade.Lab{ID: access.ID, PrivateKey: access.PrivateKey, Hosts: map[string]upgrade.LabHost{}}
	for name, endpoint := range access.Hosts {
		pinned.Hosts[name] = upgrade.LabHost(endpoint)
	}
	return pinned, nil
}
