package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/internal/host"
)

// NewestArchive finds the newest intact archive of a host among the backups in dir that are of the cluster with this CA,
// and reads the files that pass a test. The path is empty if there is none.
func NewestArchive(dir, ca, name string, wanted func(path string) bool) (string, host.Files) {
	var archives []File
	folders, _ := os.ReadDir(dir) // without the folder there are no backups
	for _, folder := range folders {
		manifest, err := Load(filepath.Join(dir, folder.Name()))
		for _, file := range manifest.Files {
			if err == nil && manifest.Cluster.CA == ca && file.Kind == Config && file.Host == name {
				file.Path = filepath.Join(dir, folder.Name(), file.Path)
				archives = append(archives, file)
			}
		}
	}
	slices.SortStableFunc(archives, func(a, b File) int { return a.Taken.Compare(b.Taken) })
	for _, archive := range slices.Backward(archives) {
		if _, _, err := archive.Read(archive.Path); err != nil {
			continue
		}
		if files, err := unpack(archive.Path, wanted); err == nil {
			return archive.Path, files
		}
	}
	return "", nil
}

// unpack reads an archive to its end, and returns the regular files that pass a test.
func unpack(name string, wanted func(path string) bool) (host.Files, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	files := host.Files{}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip's own checksum comes after the archive's end.
			_, err = io.Copy(io.Discard, plain)
			return files, err
		} else if err != nil {
			return nil, err
		}
		if at := path.Join("/", header.Name); header.Typeflag == tar.TypeReg && wanted(at) {
			content, err := io.ReadAll(archive)
			if err != nil {
				return nil, err
			}
			files[at] = host.File{Kind: host.Regular, Mode: header.FileInfo().Mode().Perm(), Resolved: at, Content: content}
		}
	}
}
