package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/inventory"
)

func labSizeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "nodes", Usage: "add compute nodes until the cluster has `N` nodes", DefaultText: "the inventory's", Action: within("nodes", 1, 5000)},
		&cli.IntFlag{Name: "pods-per-node", Usage: "add `N` pods of about 4 kB to each compute node", Action: within("pods-per-node", 0, 240)},
		&cli.DurationFlag{Name: "latency", Usage: "add `TIME` to each round trip", Action: within("latency", 0, 2*time.Second)},
		&cli.Float64Flag{Name: "pace", Usage: "let downloads and installations take `X` times their nominal time, varying by node", Action: within("pace", 0.0, 10)},
	}
}

func within[T int | float64 | time.Duration](flag string, least, most T) func(*cli.Context, T) error {
	return func(_ *cli.Context, value T) error {
		if value >= least && value <= most {
			return nil
		}
		return usagef("--%s takes %v to %v, not %v", flag, least, most, value)
	}
}

func labOptions(c *cli.Context) lab.Options {
	return lab.Options{Release: c.String("release"), Faults: faultSpecs(c), PodsPerNode: c.Int("pods-per-node"), Latency: c.Duration("latency"), Pace: c.Float64("pace")}
}

// labInventory loads the inventory that a lab in dir is built from, after writing the example or the grown one there.
// It also settles --release, which that inventory may decide.
func labInventory(c *cli.Context, dir string) (options inventory.Options, inv *inventory.Inventory, err error) {
	options = inventoryOptions(c)
	if cmp.Or(options.Paths...) == "" {
		example, err := writeLabHosts(dir, "", lab.ExampleAt(c.String("release")))
		if err != nil {
			return options, nil, err
		}
		options.Paths = []string{example}
	}
	if inv, err = inventory.Load(options); err != nil {
		return options, nil, err
	}
	if err := c.Set("release", labRelease(c, inv)); err != nil || !c.IsSet("nodes") {
		return options, inv, err
	}
	cluster, err := blueprint.ReadAt(inv, c.String("release"))
	if err != nil {
		return options, nil, err
	}
	missing := c.Int("nodes") - len(cluster.Nodes())
	if missing < 0 {
		return options, nil, usagef("--nodes counts every node, and the inventory has %d already", len(cluster.Nodes()))
	} else if missing == 0 {
		return options, inv, nil
	}
	text, whole := portableText(inv)
	grown, err := writeLabHosts(dir, inv.Path(), sealed(append(text, lab.MoreNodes(inv, cluster, missing)...)))
	if err != nil {
		return options, nil, err
	}
	if whole {
		options.Paths = []string{grown}
	} else {
		options.Paths = append(inv.Paths(), grown)
	}
	inv, err = inventory.Load(options)
	return options, inv, err
}

// portableText is the text of an inventory that is one INI file, and would mean the same in another folder.
func portableText(inv *inventory.Inventory) ([]byte, bool) {
	text, whole := inv.Edit().Text()
	if !whole || !inv.IsINI(inv.Path()) || strings.Contains(text, "inventory_dir") || strings.Contains(text, "inventory_file") {
		return nil, false
	}
	for _, name := range []string{"group_vars", "host_vars"} {
		if _, err := os.Stat(filepath.Join(filepath.Dir(inv.Path()), name)); err == nil {
			return nil, false
		}
	}
	return []byte(text + "\n"), true
}

const labSeal = "# Written by okdup lab, which replaces this file unless it has been edited: "

func sealed(text []byte) []byte {
	return fmt.Appendf(slices.Clip(text), "%s%.8x\n", labSeal, sha256.Sum256(text))
}

func writtenByLab(text []byte) bool {
	if at := bytes.LastIndex(text, []byte(labSeal)); at >= 0 {
		return bytes.Equal(text, sealed(text[:at]))
	}
	return slices.ContainsFunc(blueprint.Releases(), func(release string) bool { return bytes.Equal(text, lab.ExampleAt(release)) })
}

// writeLabHosts writes DIR/hosts, but never over a person's work. source is the inventory that it comes from, if any.
func writeLabHosts(dir, source string, text []byte) (string, error) {
	if err := lab.Reserve(dir, source); err != nil {
		return "", err
	}
	file := filepath.Join(dir, lab.ExampleFile)
	switch earlier, err := os.ReadFile(file); {
	case err != nil || writtenByLab(earlier):
	case source == "":
		return "", usagef("%s is no longer the built-in example; use it with '-i %[1]s', or remove it", file)
	default:
		return "", usagef("--nodes would overwrite %s, which is not as a lab wrote it; move it, or name another --dir", file)
	}
	// An inventory may hold secrets.
	return file, os.WriteFile(file, text, 0o600)
}
