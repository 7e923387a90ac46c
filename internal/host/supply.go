package host

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/remote"
)

// This file asks, without fetching anything, whether a host could get packages and images.

// Resolution is yum's answer to an install that is not carried out.
type Resolution struct {
	// Packages is what would be installed or updated, dependencies included. It is nil if yum was not asked.
	Packages Packages
	// Missing lists the names that no repository has.
	Missing []string
	// Failure is why yum could not work the install out, or empty.
	Failure string
}

// ResolvePackages sees the repository files, by path, as if they were in place.
func ResolvePackages(ctx context.Context, conn *remote.Host, repositories map[string][]byte, packages []string) (Resolution, error) {
	command := packageScript("resolve-packages", packages...)
	command.ReadOnly = true
	for _, file := range slices.Sorted(maps.Keys(repositories)) {
		command.Stdin = fmt.Appendf(command.Stdin, "%s %s\n", path.Base(file), base64.StdEncoding.EncodeToString(repositories[file]))
	}
	result, err := conn.Run(ctx, command)
	if err != nil {
		return Resolution{}, err
	}
	return parseResolution(string(result.Stdout)), nil
}

var (
	// yum wraps long rows, so only the order of the words counts.
	transactionRow = regexp.MustCompile(`(?m)^ (\S+)\s+(?:` + architectures + `)\s+(?:\d+:)?(\d[^\s-]*)-(\S+)\s`)
	// The second wording is dnf's.
	missingPackage = regexp.MustCompile(`(?m)^(?:No package (\S+) available\.|No match for argument: (\S+))$`)
	yumError       = regexp.MustCompile(`(?m)^Error:.*(\n[ \t].*){0,2}`)
	yumStatus      = regexp.MustCompile(`\nstatus (\d+)\n$`)
)

// Hosts share the answer, which must not be changed.
var parseResolution = memo.New(func(said string) Resolution {
	r := Resolution{Packages: Packages{}}
	table, _, _ := strings.Cut(said, "\nRemoving")
	for _, row := range transactionRow.FindAllStringSubmatch(table, -1) {
		r.Packages[row[1]] = Package{Version: row[2], Release: row[3]}
	}
	for _, match := range missingPackage.FindAllStringSubmatch(said, -1) {
		r.Missing = append(r.Missing, cmp.Or(match[1], match[2]))
	}
	denied := strings.Contains(said, "Exiting on user command") || strings.Contains(said, "Operation aborted")
	switch status := yumStatus.FindStringSubmatch(said); {
	case status == nil || denied || len(r.Missing) > 0:
	case status[1] == fmt.Sprint(timedOut):
		r.Failure = "yum gave no answer in 10 minutes"
	case yumError.MatchString(said):
		r.Failure = strings.Join(strings.Fields(strings.TrimPrefix(yumError.FindString(said), "Error:")), " ")
		r.Failure = cmp.Or(r.Failure, "yum failed without a word")
	default:
		r.Failure = yumsReason(strings.TrimSuffix(said, status[0]))
	}
	return r
}).Of

// Offers reports whether yum, as it is set up, lists a package such as "origin-node-3.10*".
func Offers(ctx context.Context, conn *remote.Host, pattern string) (bool, error) {
	_, err := OfferedVersion(ctx, conn, pattern)
	if _, failed := errors.AsType[*remote.ExitError](err); failed {
		return false, nil
	}
	return err == nil, err
}

// MissingImages lists the images that the host does not have.
func MissingImages(ctx context.Context, conn *remote.Host, images []string) ([]string, error) {
	all, err := ask(ctx, conn, script("missing-images", images...))
	var missing []string
	for _, record := range all {
		missing = append(missing, record[len(record)-1])
	}
	return missing, err
}

// ErrNoSkopeo says that the host has no way to ask a registry short of pulling.
var ErrNoSkopeo = errors.New("skopeo is not installed")

// AskRegistries maps each image that the host cannot get to the reason.
func AskRegistries(ctx context.Context, conn *remote.Host, images []string) (map[string]string, error) {
	all, err := ask(ctx, conn, registryScript("ask-registry", images...))
	refused := map[string]string{}
	for _, record := range all {
		if record[0] == "no-skopeo" {
			return nil, ErrNoSkopeo
		} else if len(record) == 3 {
			said, _ := base64.StdEncoding.DecodeString(record[2]) // the refusal counts even without its words
			refused[record[1]] = skopeosReason(string(said))
		}
	}
	return refused, err
}

var loggedMessage = regexp.MustCompile(`level=fatal msg="(.*)"`)

func skopeosReason(said string) string {
	if match := loggedMessage.FindStringSubmatch(said); match != nil {
		said = strings.NewReplacer(`\n`, " ", `\"`, `"`).Replace(match[1])
	}
	return cmp.Or(strings.Join(strings.Fields(said), " "), "no answer in 30 s")
}

func ask(ctx context.Context, conn *remote.Host, command remote.Command) ([][]string, error) {
	// The reasons come in base64, where a proxy's password could not be hidden.
	command.ReadOnly, command.SecretOutput = true, true
	result, err := conn.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	return records(string(result.Stdout))
}
