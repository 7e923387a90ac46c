package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// Client runs a master's oc without any cache. args begin with --config=FILE, or with --context=NAME and that.
func Client(program string, args ...string) remote.Command {
	return remote.Script(program, source("oc"), args...)
}

// TrialFlag is an API argument that no release has. OpenShift cannot only validate a master's configuration,
// but it lists every mistake before it starts anything, so this one ends it there.
const TrialFlag = "okdup-trial"

// MasterTrial is a master's configuration for OpenShift's own validation.
type MasterTrial struct {
	// Config must have the TrialFlag among its apiServerArguments.
	Config []byte
	// Image has the program. If it is empty, the host's own is asked.
	Image string
	// Volumes are more files for the image's container, as SOURCE:TARGET.
	Volumes []string
}

// Run returns nil if OpenShift finds no mistake but the TrialFlag.
func (t MasterTrial) Run(ctx context.Context, conn *remote.Host) error {
	var args []string
	if t.Image != "" {
		args = append([]string{t.Image}, t.Volumes...)
	}
	command := script("try-master-config", args...)
	command.Stdin = t.Config
	result, err := conn.Run(ctx, command)
	if _, exited := errors.AsType[*remote.ExitError](err); !exited {
		return errors.Join(errors.New("OpenShift's validation gave no answer"), err)
	}
	mistakes, validated := mistakesIn(string(result.Stdout) + string(result.Stderr))
	switch {
	case !validated:
		return fmt.Errorf("OpenShift could not validate the master's configuration: %w", err)
	case len(mistakes) > 0:
		return fmt.Errorf("the new release would not start on the master's configuration; correct master-config.yaml, and run again:\n%s", strings.Join(mistakes, "\n"))
	}
	return nil
}

// mistakesIn returns what validation has listed besides the TrialFlag, and whether it came as far as that.
func mistakesIn(output string) (mistakes []string, validated bool) {
	_, list, _ := strings.Cut(output, "Invalid MasterConfig ")
	lines := strings.Split(list, "\n")[1:]
	for _, line := range lines {
		switch {
		case strings.Contains(line, `"`+TrialFlag+`"`):
			validated = true
		// Warnings of the log, and Docker's, are not indented.
		case strings.HasPrefix(line, "  "):
			mistakes = append(mistakes, line)
		}
	}
	slices.Sort(mistakes)
	return mistakes, validated
}
