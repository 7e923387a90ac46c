package host

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Inspection is what is read of a host once for each plan.
type Inspection struct {
	// Free is the room for the workspace, in bytes. DataFree and DataSize are etcd's.
	Free, DataFree, DataSize int64
	// Touched lists the paths that the workspace would put back.
	Touched []string
	// Lost lists those of them whose original is no longer in the workspace.
	Lost []string
	// Altered lists the kept files that are not as they were kept. It can name only those that have a checksum on record.
	Altered []string
	// Before is what was installed when the operation began. It is nil until that has been noted.
	Before Packages
	stored []string
	// EmptyFiles is true if the stored packages include empty files, which an earlier okdup made where yum had fetched none.
	EmptyFiles bool
	// Offered is what the repositories have of the names asked for, unless YumFailure has yum's last words.
	Offered    map[string][]Package
	YumFailure string
}

// Stores reports whether the workspace has a whole file that holds the package.
func (i Inspection) Stores(name string, p Package) bool {
	return slices.Contains(i.stored, name+"-"+p.Build())
}

// Unstored keeps the packages that the workspace lacks.
func (i Inspection) Unstored(packages Packages) Packages {
	return packages.Where(func(name string, p Package) bool { return !i.Stores(name, p) })
}

// Offers reports whether a repository has the package.
func (i Inspection) Offers(name string, p Package) bool { return slices.Contains(i.Offered[name], p) }

// Query shapes an inspection. Any field may be empty.
type Query struct {
	EtcdData string
	// Names are looked for in the repositories. Without any, yum is not run.
	Names []string
	// Retired is a repository that counts even if it is disabled, and Dead one that does not count.
	Retired, Dead string
}

// Inspect reads the workspace, and what the query asks for.
func (w Workspace) Inspect(ctx context.Context, query Query) (Inspection, error) {
	command := packageScript("inspect", append([]string{w.Dir, query.EtcdData, query.Retired, asPattern(query.Dead)}, query.Names...)...)
	// yum's words come in base64, where the password of a repository could not be hidden.
	command.ReadOnly, command.SecretOutput = true, true
	result, err := w.Conn.Run(ctx, command)
	if err != nil {
		return Inspection{}, err
	}
	return parseInspection(string(result.Stdout))
}

func parseInspection(output string) (Inspection, error) {
	all, err := records(output)
	inspection := Inspection{Free: -1}
	for _, record := range all {
		if err == nil && len(record) == 2 {
			err = inspection.take(record[0], record[1])
		}
	}
	if err == nil && inspection.Free < 0 {
		err = errors.New("df did not give the free space")
	}
	return inspection, err
}

func (i *Inspection) take(kind, value string) error {
	// Only some kinds are numbers, and others base64. A member without a database has no size.
	number, _ := strconv.ParseInt(value, 10, 53)
	decoded, _ := base64.StdEncoding.DecodeString(value)
	switch text := string(decoded); kind {
	case "free":
		i.Free = number << 10
	case "data-free":
		i.DataFree = number << 10
	case "data-size":
		i.DataSize = number
	case "stored":
		i.stored = append(i.stored, value)
	case "lost":
		i.Lost = append(i.Lost, text)
	case "altered":
		i.Altered = append(i.Altered, text)
	case "empty":
		i.EmptyFiles = true
	case "offered":
		i.Offered = parseListing(text)
	case "yum-failed":
		i.YumFailure = yumsReason(text)
	case "originals.list":
		for entry := range strings.SplitSeq(strings.TrimSuffix(text, "\x00"), "\x00") {
			if len(entry) < 3 || entry[1] != '/' || !strings.Contains("+-d", entry[:1]) {
				return fmt.Errorf("%s is damaged: it has the entry %q", kind, entry)
			} else if entry[0] != 'd' {
				i.Touched = append(i.Touched, entry[1:])
			}
		}
	case "packages/list":
		i.Before = Packages{}
		for line := range strings.Lines(text) {
			fields := strings.Fields(line)
			if len(fields) != 3 {
				return fmt.Errorf("%s is damaged: it has the line %q", kind, line)
			}
			i.Before[fields[0]] = Package{Version: fields[1], Release: fields[2]}
		}
	}
	return nil
}

// yumsReason picks, from yum 3's page of advice, the line that names the repository.
func yumsReason(said string) string {
	lines := strings.Split(strings.TrimSpace(said), "\n")
	for _, line := range lines {
		if strings.HasPrefix(line, "failure:") || strings.HasPrefix(line, "Cannot find a valid baseurl") {
			return line
		}
	}
	return cmp.Or(lines[len(lines)-1], "yum failed without a word")
}
