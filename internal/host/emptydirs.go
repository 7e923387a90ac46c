package host

import (
	"context"
	"fmt"

	"github.com/okdup/okdup/internal/remote"
)

// Filling is what a folder holds.
type Filling string

// A folder that is neither holds files, or could not be read.
const (
	FolderMissing Filling = "missing"
	FolderEmpty   Filling = "empty"
)

// ReadFillings looks into folders, in one round trip. The answers are in their order.
func ReadFillings(ctx context.Context, conn *remote.Host, folders []string) ([]Filling, error) {
	answers, err := ask(ctx, conn, script("empty-dirs", folders...))
	if err != nil {
		return nil, err
	}
	if len(answers) != len(folders) {
		return nil, fmt.Errorf("the host answered for %d of %d folders", len(answers), len(folders))
	}
	fillings := make([]Filling, len(answers))
	for i, answer := range answers {
		fillings[i] = Filling(answer[0])
	}
	return fillings, nil
}

// ListEmptyDirs names the folder of each emptyDir volume under a kubelet's root folder.
func ListEmptyDirs(ctx context.Context, conn *remote.Host, root string) ([]string, error) {
	answers, err := ask(ctx, conn, script("pod-volumes", root))
	var folders []string
	for _, answer := range answers {
		folders = append(folders, answer[0])
	}
	return folders, err
}
