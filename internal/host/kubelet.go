package host

import (
	"context"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// TryNodeConfig fails if OpenShift cannot make the kubelet's flags of a configuration.
func TryNodeConfig(content []byte) remote.Command {
	command := script("try-node-config")
	command.Stdin = content
	return command
}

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
