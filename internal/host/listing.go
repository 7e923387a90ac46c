package host

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// ReadCertificateFiles reads some paths, and the certificates and kubeconfigs in some folders and in the host's trust stores.
func ReadCertificateFiles(ctx context.Context, conn *remote.Host, folders, paths []string) (Files, error) {
	return readListed(ctx, conn, script("certificate-files", folders...), paths)
}

// ReadFolders reads some paths, and every file below some folders.
func ReadFolders(ctx context.Context, conn *remote.Host, folders, paths []string) (Files, error) {
	return readListed(ctx, conn, script("folder-files", folders...), paths)
}

func readListed(ctx context.Context, conn *remote.Host, listing remote.Command, paths []string) (Files, error) {
	listed, err := ask(ctx, conn, listing)
	if err != nil {
		return nil, err
	}
	paths = slices.Clone(paths)
	for _, record := range listed {
		paths = append(paths, strings.Join(record[1:], "\t"))
	}
	slices.Sort(paths)
	return ReadFiles(ctx, conn, slices.Compact(paths))
}
