package host

import (
	"context"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// TryNodeConfig fails if OpenShift's validation refuses a configuration. It runs the programs of the
// node's image, or the host's own if image is empty.
func TryNodeConfig(content []byte, image string) remote.Command {
	command := script("try-node-config")
	if image != "" {
		command = script("try-node-config", image)
	}
	command.Stdin = content
	return command
}

// DropCPUState removes the CPU manager's state file, unless it is of this policy.
func DropCPUState(file, policy string) remote.Command { return script("drop-cpu-state", file, policy) }

// Process is a unit's main process, or its last one.
type Process struct {
	PID     string
	Running bool
}

// MainProcess tells a service that keeps dying from one that runs: systemd 219 counts no restarts.
func MainProcess(ctx context.Context, conn *remote.Host, unit string) (Process, error) {
	result, err := conn.Run(ctx, remote.Command{Args: []string{"systemctl", "show", "-p", "ExecMainPID", "-p", "SubState", "--", unit}, ReadOnly: true})
	var process Process
	for property := range strings.FieldsSeq(string(result.Stdout)) {
		if pid, found := strings.CutPrefix(property, "ExecMainPID="); found {
			process.PID = pid
		}
		process.Running = process.Running || property == "SubState=running"
	}
	return process, err
}
