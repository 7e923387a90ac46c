package host

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/remote"
)

// Observe reads a host's names, packages and the given units in one command.
func Observe(ctx context.Context, conn *remote.Host, units []string) (State, error) {
	result, err := conn.Run(ctx, observing(units))
	if err != nil {
		return State{}, err
	}
	return parseState(string(result.Stdout), units)
}

// ReadFiles reads the given paths in one command.
func ReadFiles(ctx context.Context, conn *remote.Host, paths []string) (Files, error) {
	if len(paths) == 0 {
		return Files{}, nil
	}
	result, err := conn.Run(ctx, reading(paths))
	if err != nil {
		return nil, err
	}
	return parseFiles(string(result.Stdout), paths, nil)
}

func observing(units []string) remote.Command {
	command := script("observe", units...)
	command.ReadOnly = true
	return command
}

func reading(paths []string) remote.Command {
	command := script("read-files", paths...)
	command.ReadOnly, command.SecretOutput = true, true
	return command
}

// Look is Observe and ReadFiles, for a batch.
type Look struct {
	Units, Paths []string
	// Earlier may hold what the same host had before. It does not send again what is unchanged.
	Earlier Files
}

// Commands only read.
func (l Look) Commands() []remote.Command {
	state, files := observing(l.Units), reading(l.Paths)
	if l.Earlier == nil {
		return []remote.Command{state, files}
	}
	// The log has the lists from the first look.
	state.Unlisted, files.Unlisted = true, true
	for _, path := range l.Paths {
		if file := l.Earlier[path]; file.Kind == Regular && file.Resolved == path {
			sum := sha256.Sum256(file.Content)
			files.Stdin = append(strconv.AppendUint(files.Stdin, uint64(file.Mode), 8), ':')
			files.Stdin = append(hex.AppendEncode(files.Stdin, sum[:]), ' ')
		} else {
			files.Stdin = append(files.Stdin, "- "...)
		}
	}
	return []remote.Command{state, files}
}

// Parse takes the results of all of the Commands.
func (l Look) Parse(results []remote.Result) (State, Files, error) {
	state, err := parseState(string(results[0].Stdout), l.Units)
	if err != nil {
		return State{}, nil, err
	}
	files, err := parseFiles(string(results[1].Stdout), l.Paths, l.Earlier)
	return state, files, err
}

// records splits a script's output, which counts only if it ran to its end.
func records(output string) ([][]string, error) {
	body, complete := strings.CutSuffix(output, "end\n")
	if !complete || body != "" && !strings.HasSuffix(body, "\n") {
		return nil, errors.New("the host's answer was cut short")
	}
	var all [][]string
	for line := range strings.Lines(body) {
		all = append(all, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return all, nil
}

func parseState(output string, units []string) (State, error) {
	all, err := records(output)
	if err != nil {
		return State{}, err
	}
	state := State{Packages: map[string]Package{}, Units: make(map[string]Unit, len(units))}
	unread := units
	for _, record := range all {
		if len(record) < 2 {
			continue
		}
		switch kind, value := record[0], record[1]; {
		case kind == "hostname":
			state.Hostname = value
		case kind == "program":
			state.Program = value
		case kind == "fqdn":
			state.FQDN = value
		case kind == "address":
			if address, err := netip.ParseAddr(value); err == nil && !address.IsLoopback() {
				state.Addresses = append(state.Addresses, value)
			}
		case kind == "selinux":
			state.SELinux = value == "Enforcing" || value == "Permissive"
		case kind == "package" && len(record) == 4:
			if other := state.Packages[value]; other.Installed() && other != (Package{record[2], record[3]}) {
				state.Doubled = append(state.Doubled, value)
			}
			state.Packages[value] = Package{Version: record[2], Release: record[3]}
		case kind == "unit" && len(unread) > 0:
			state.Units[unread[0]] = unitOf(record[1:])
			unread = unread[1:]
		}
	}
	if state.Hostname == "" {
		return State{}, errors.New("the host did not give its name")
	}
	// Silence must not pass for a unit that is stopped.
	for _, name := range units {
		if unit := state.Units[name]; unit.Load == "" || unit.Active == "" {
			return State{}, fmt.Errorf("systemctl did not give the state of %s", name)
		}
	}
	return state, nil
}

func unitOf(properties []string) (unit Unit) {
	for _, property := range properties {
		switch name, value, _ := strings.Cut(property, "="); name {
		case "LoadState":
			unit.Load = value
		case "ActiveState":
			unit.Active = value
		case "UnitFileState":
			unit.FileState = value
		}
	}
	return unit
}

// contents lets hosts share the memory of files that are the same.
var contents = memo.NewFallible(decodeContent)

func decodeContent(encoded string) ([]byte, error) {
	content, err := base64.StdEncoding.DecodeString(encoded)
	return slices.Clip(content), err
}

func contentOf(encoded string) ([]byte, error) {
	// A large file is the journal, of which each reading brings another version.
	if len(encoded) > 64<<10 {
		return decodeContent(encoded)
	}
	// A copy, or the memo would keep the whole output in memory.
	return contents.Of(strings.Clone(encoded))
}

func parseFiles(output string, paths []string, earlier Files) (Files, error) {
	all, err := records(output)
	if err != nil {
		return nil, err
	}
	files := make(Files, len(all))
	for n, record := range all {
		path, file := parseFile(record, paths, earlier)
		if !file.Exists() {
			// The message names no field: a record holds a file's content.
			return nil, fmt.Errorf("record %d of the host's answer is garbled", n+1)
		}
		files[path] = file
	}
	return files, nil
}

// parseFile returns the zero File for a record that is garbled.
func parseFile(record, paths []string, earlier Files) (string, File) {
	if len(record) < 2 {
		return "", File{}
	}
	index, err := strconv.Atoi(record[1])
	if err != nil || index < 0 || index >= len(paths) {
		return "", File{}
	}
	path := paths[index]
	if record[0] == "same" {
		return path, earlier[path]
	}
	if len(record) != 7 {
		return "", File{}
	}
	link, linkErr := base64.StdEncoding.DecodeString(record[4])
	resolved, resolvedErr := base64.StdEncoding.DecodeString(record[5])
	content, contentErr := contentOf(record[6])
	kind := Kind(strings.Clone(record[2]))
	if errors.Join(linkErr, resolvedErr, contentErr) != nil || kind != Regular && kind != Directory && kind != Other {
		return "", File{}
	}
	// A dangling link has no mode.
	mode, _ := strconv.ParseUint(record[3], 8, 32)
	return path, File{
		Kind: kind, Mode: fs.FileMode(mode).Perm(), Content: content,
		Link: strings.TrimSuffix(string(link), "\n"), Resolved: strings.TrimSuffix(string(resolved), "\n"),
	}
}

// ReadDropIns reads the files that an administrator has added to some units.
func ReadDropIns(ctx context.Context, conn *remote.Host, units ...string) (Files, error) {
	all, err := ask(ctx, conn, script("drop-ins", units...))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, record := range all {
		paths = append(paths, strings.Join(record, "\t"))
	}
	return ReadFiles(ctx, conn, paths)
}

// DriversOnlyIn names the FlexVolume drivers that one folder has and another lacks.
func DriversOnlyIn(ctx context.Context, conn *remote.Host, folder, other string) ([]string, error) {
	all, err := ask(ctx, conn, script("drivers", folder, other))
	names := make([]string, len(all))
	for i, record := range all {
		names[i] = strings.Join(record, "\t")
	}
	return names, err
}
