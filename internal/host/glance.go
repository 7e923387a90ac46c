package host

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// Glance reads, in one command, a node's name, its own packages and service, and the given paths. The
// kubelet's certificates, which it finds in nodeDir, come by path and without their keys.
func Glance(ctx context.Context, conn *remote.Host, prefix, nodeDir string, paths []string) (State, map[string][]byte, error) {
	command := remote.Script("glance", source("glance")+source("read-files"), append([]string{prefix, nodeDir}, paths...)...)
	command.ReadOnly, command.SecretOutput = true, true
	result, err := conn.Run(ctx, command)
	if err != nil {
		return State{}, nil, err
	}
	return parseGlance(string(result.Stdout), prefix+"-node", paths)
}

func parseGlance(output, unit string, paths []string) (State, map[string][]byte, error) {
	first, second, _ := strings.Cut(output, "\nend\n")
	state, err := parseState(first+"\nend\n", []string{unit})
	if err == nil {
		state.Files, err = parseFiles(second, paths, nil)
	}
	if err != nil {
		return State{}, nil, err
	}
	certificates := map[string][]byte{}
	for line := range strings.SplitSeq(first, "\n") {
		if record := strings.Split(line, "\t"); len(record) == 3 && record[0] == "certificate" {
			if certificates[record[1]], err = base64.StdEncoding.DecodeString(record[2]); err != nil {
				return State{}, nil, errors.New("a certificate in the host's answer is garbled")
			}
		}
	}
	return state, certificates, nil
}
