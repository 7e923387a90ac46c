package main

import (
	"bufio"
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

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
)

const labReady = "ready\n"

func labCommand() *cli.Command {
	return &cli.Command{
		Name:  "lab",
		Usage: "rehearse on a simulated cluster",
		Subcommands: []*cli.Command{
			{
				Name:   "up",
				Usage:  "build an inventory's cluster and serve it on loopback",
				Flags:  append([]cli.Flag{labInventoryFlag(), extraVarsFlag(), labDirFlag(), labReleaseFlag(), faultFlag()}, labSizeFlags()...),
				Action: labUp,
			},
			{
				Name:   "down",
				Usage:  "end a lab and print its violations",
				Flags:  []cli.Flag{labDirFlag()},
				Action: labDown,
			},
			labRunCommand(),
			labFaultsCommand(),
			{Name: "serve", Hidden: true, Flags: []cli.Flag{labDirFlag()}, Action: labServe},
		},
	}
}

func labInventoryFlag() cli.Flag {
	flag := inventoryFlag().(*cli.StringSliceFlag)
	flag.DefaultText = "the built-in example"
	return flag
}

func labReleaseFlag() cli.Flag {
	known := release.OneOf(release.All)
	return &choiceFlag{choices: blueprint.Releases(), StringFlag: &cli.StringFlag{
		Name: "release", Value: blueprint.OldRelease, Usage: "build the cluster as the installer of `RELEASE` left it: " + known,
		DefaultText: blueprint.OldRelease + ", or " + blueprint.LastRelease + " if the inventory pins it",
		Action: func(_ *cli.Context, name string) error {
			if !slices.Contains(blueprint.Releases(), name) {
				return usagef("--release takes %s, not %q", known, name)
			}
			return nil
		},
	}}
}

// labRelease is the release to build. An inventory that pins the default release is one made ready for the conversion.
// One that pins a later release describes a cluster that runs it, unless --to asks for the upgrade that leads there.
func labRelease(c *cli.Context, inv *inventory.Inventory) string {
	pinned := nodegroup.ReleaseOf(inv)
	switch {
	case c.IsSet("release") || pinned == release.Default:
		return c.String("release")
	case release.PlainVersion(c.String("to")) == pinned.Name:
		return pinned.Previous().Name
	}
	return pinned.Name
}

func labDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "dir", Usage: "the lab's folder `DIR`", TakesFile: true}
}

func labDir(c *cli.Context) (string, error) {
	if c.String("dir") == "" {
		return "", usagef("name the lab's folder with --dir DIR")
	}
	return c.String("dir"), nil
}

func labUp(c *cli.Context) error {
	dir, err := labDir(c)
	if err != nil {
		return err
	}
	// Validate before the server starts in the background, so that the operator sees the errors.
	options, inv, err := labInventory(c, dir)
	if err != nil {
		return err
	}
	cluster, faults, err := designLab(c, inv)
	if err != nil {
		return err
	}
	if err := lab.Reserve(dir, inv.Path()); err != nil {
		return err
	}
	if err := startLabServer(c.Context, dir, labOrder{options, labOptions(c)}); err != nil {
		return err
	}

	var use []string
	for _, path := range inv.Paths() {
		use = append(use, "-i", path)
	}
	use = withFlags(c, use, vaultFlagNames...)
	if len(options.ExtraVars) > 0 {
		use = append(use, "-e", "...")
	}
	state := "at " + cluster.Release
	if slices.ContainsFunc(faults, (*fault.Placed).Upgrades) {
		state = fmt.Sprintf("between %s and %s", release.Oldest, release.Default)
	}
	in := func(name string) string { return shellescape.Quote(filepath.Join(dir, name)) }
	welcome := fmt.Sprintf(`The lab is up %s: %s, %s.
%s
  okdup plan %s --lab %s
  ssh -F %s %s rpm -q %s
  kubectl --kubeconfig %s get nodes
  okdup lab down --dir %[6]s
`, state, report.Plural(len(cluster.Hosts), "host"), report.Plural(len(cluster.Masters()), "master"),
		describeFaults(faults, filepath.Join(dir, lab.SSHConfigFile)), shellescape.QuoteCommand(use), shellescape.Quote(dir),
		in(lab.SSHConfigFile), shellescape.Quote(report.Harmless(cluster.Hosts[0].Name)), cluster.Product.Prefix, in(lab.KubeconfigFile))
	return report.Say(c.App.Writer, welcome)
}

// labOrder is what "lab up" asks of "lab serve".
type labOrder struct {
	Inventory inventory.Options
	Lab       lab.Options
}

// startLabServer runs "okdup lab serve" in the background and waits until it is ready. The options
// travel on its standard input, because -e and the vault passwords are secrets.
func startLabServer(ctx context.Context, dir string, order labOrder) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	input, err := json.Marshal(order)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(dir, lab.LogFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	server := exec.Command(self, "lab", "serve", "--dir="+dir)
	server.Stdin, server.Stderr, server.SysProcAttr = bytes.NewReader(input), log, detached()
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = server.Process.Kill() })() // it may have ended by itself
	if line, _ := bufio.NewReader(output).ReadString('\n'); line == labReady {
		return output.Close()
	}
	err = server.Wait()
	said, _ := os.ReadFile(log.Name()) // without the log, the exit status is all there is
	return fmt.Errorf("the lab did not start (%w): %s", err, strings.TrimSpace(strings.TrimPrefix(string(said), "okdup: ")))
}

func labServe(c *cli.Context) error {
	defer lab.SpareCPU()()
	dir, err := labDir(c)
	if err != nil {
		return err
	}
	var order labOrder
	if err := json.NewDecoder(c.App.Reader).Decode(&order); err != nil {
		return usagef("this command is for 'okdup lab up' to run")
	}
	inv, err := inventory.Load(order.Inventory)
	if err != nil {
		return err
	}
	running, err := lab.StartWith(c.Context, inv, dir, order.Lab)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(c.App.Writer, labReady); err != nil {
		return errors.Join(err, running.Close())
	}
	select {
	case <-running.Done():
	case <-c.Done():
	}
	for _, violation := range running.Violations() {
		fmt.Fprintln(c.App.ErrWriter, violation)
	}
	return running.Close()
}

func labDown(c *cli.Context) error {
	dir, err := labDir(c)
	if err != nil {
		return err
	}
	violations, err := lab.Stop(dir)
	if errors.Is(err, lab.ErrNotRunning) {
		_, err = fmt.Fprintf(c.App.Writer, "No lab is running in %s.\n", report.Harmless(dir))
		return err
	} else if err != nil {
		return err
	}
	return reportViolations(c.App.Writer, violations)
}

// reportViolations says how a lab ended. Any violation makes the command fail.
func reportViolations(w io.Writer, violations []lab.Violation) error {
	if len(violations) == 0 {
		_, err := fmt.Fprintln(w, "The lab is down. It recorded no violations.")
		return err
	}
	fmt.Fprintf(w, "The lab is down. It recorded %s:\n", report.Plural(len(violations), "violation"))
	for _, violation := range violations {
		report.Sayf(w, "  %s\n", report.Harmless(violation.String()))
	}
	return exitStatus(exitFailed)
}
