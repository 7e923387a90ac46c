//go:build linux

// Reallab starts, enters and ends a real-parts lab. It is run through test/e2e/run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/okdup/okdup/test/e2e/internal/keeper"
	"github.com/okdup/okdup/test/e2e/reallab"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	is := func(command string, operands int) bool { return len(args) > operands && args[0] == command }
	switch {
	case is("up", 2):
		return up(args[1], args[2])
	case is("down", 1):
		return reallab.Stop(args[1])
	case is("exec", 2):
		return execute(args[1], args[2:])
	case is(reallab.KeepCommand, 3):
		return keep(keeper.Folder(args[1]), args[2], args[3])
	case is(keeper.BootCommand, 0):
		keeper.Boot()
	}
	return errors.New("usage: reallab up DIR INVENTORY | exec DIR COMMAND... | down DIR")
}

func up(dir, file string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	inventory, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	lab, err := reallab.Start(ctx, dir, inventory, true)
	if err != nil {
		return err
	}
	fmt.Printf(`A 3.9 cluster of %d hosts is running. Its inventory is %s/hosts.

  test/e2e/run exec %[2]s okdup plan -i hosts
  test/e2e/run exec %[2]s ssh %s oc get nodes
  test/e2e/run down %[2]s
`, len(lab.Cluster.Hosts), lab.Dir, lab.Cluster.Masters()[0].Name)
	return nil
}

// execute becomes the command, which so has the terminal and gets the signals.
func execute(dir string, args []string) error {
	lab, err := reallab.Open(dir)
	if err != nil {
		return err
	}
	command := lab.Command(context.Background(), args...)
	if command.Err != nil {
		return command.Err
	}
	return syscall.Exec(command.Path, command.Args, append(command.Env, "TERM="+os.Getenv("TERM")))
}

func keep(folder keeper.Folder, parts, okd string) error {
	const reportFD, lockFD = 3, 4
	syscall.CloseOnExec(reportFD)
	syscall.CloseOnExec(lockFD)
	var once sync.Once
	report := func(err error) {
		once.Do(func() {
			outcome := reallab.Ready
			if err != nil {
				outcome = err.Error()
			}
			starter := os.NewFile(reportFD, "report")
			fmt.Fprint(starter, outcome)
			starter.Close()
		})
	}
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	go func() {
		if said, _ := io.ReadAll(os.Stdin); string(said) != reallab.Detach { // a failure is an end too
			cancel()
		}
	}()
	err := keeper.Keep(ctx, folder, parts, okd, report)
	report(err)
	// Otherwise the starter is there, and reads the log before it clears up.
	if ctx.Err() != nil {
		return folder.Clear()
	}
	return err
}
