package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/inventory"
)

// scriptLabs are the labs of one script, which run in the test's own process.
type scriptLabs struct {
	byDir    map[string]*lab.Lab
	recorded map[string]string
}

type labsKey struct{}

// labCommandInScripts gives scripts a lab, in the folder "lab" unless "up" names another:
//
//	lab up INVENTORY [DIR]    start it
//	lab faulty INVENTORY FAULT...
//	                          start it with these faults
//	lab at RELEASE INVENTORY [FAULT...]
//	                          start it as installed at that release
//	lab mend                  mend the faults that have struck
//	lab reboot HOST           restart it; its units are still starting afterwards
//	lab on HOST SCRIPT        run a script as root; its output is stdout
//	lab script HOST FILE      the same, from a file
//	lab record                remember the state of every host and object
//	lab unchanged             fail if that state has changed
//	lab clean                 fail if the lab has seen a violation
func labCommandInScripts(ts *testscript.TestScript, negated bool, args []string) {
	labs := ts.Value(labsKey{}).(*scriptLabs)
	running := labs.byDir["lab"]
	switch args[0] {
	case "up", "faulty", "at":
		release := "3.9"
		if args[0] == "at" {
			release, args = args[1], append([]string{"faulty"}, args[2:]...)
		}
		dir, faults := append(args, "lab")[2], []string(nil)
		if args[0] == "faulty" {
			dir, faults = "lab", args[2:]
		}
		inv, err := inventory.Load(inventory.Options{Paths: []string{ts.MkAbs(args[1])}})
		ts.Check(err)
		started, err := lab.StartAt(context.Background(), inv, ts.MkAbs(dir), release, faults...)
		ts.Check(err)
		ts.Defer(func() { _ = started.Close() })
		labs.byDir[dir] = started
	case "on", "script":
		if args[0] == "script" {
			args[2] = ts.ReadFile(args[2])
		}
		output, code := running.Exec(args[1], args[2])
		fmt.Fprint(ts.Stdout(), output)
		if failed := code != 0; failed != negated {
			ts.Fatalf("the script ended with %d:\n%s", code, output)
		}
	case "reboot":
		ts.Check(running.Reboot(args[1]))
	case "mend":
		ts.Check(running.Mend())
	case "record":
		labs.recorded = running.State()
	case "unchanged":
		if changed := differences(labs.recorded, running.State()); len(changed) > 0 != negated {
			ts.Fatalf("these changed: %s", strings.Join(changed, ", "))
		}
	case "clean":
		if violations := running.Violations(); len(violations) > 0 != negated {
			ts.Fatalf("violations: %v", violations)
		}
	default:
		ts.Fatalf("unknown lab command %q", args[0])
	}
}

func differences(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool {
		old, had := before[key]
		now, has := after[key]
		return had == has && old == now
	})
}
