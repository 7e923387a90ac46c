package host

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// This file reads what a bare host needs to become a node.

// Newcomer is what a bare host said of its network and disks.
type Newcomer struct {
	// APIAddress and OwnAddress are what it resolves the API's name and its own to, or empty.
	APIAddress, OwnAddress string
	ReachesAPI             bool
	// Interface, Address and MTU are those of the default route.
	Interface, Address string
	MTU                int
	// Unmanaged is true if NetworkManager says that it does not manage that interface.
	Unmanaged bool
	Firewalld bool
	// KeepsTime is true if chronyd or ntpd runs.
	KeepsTime bool
	// Unusable says, by storage device, why Docker must not take it.
	Unusable map[string]string
}

// ReadNewcomer takes the API's URL and name, the node's name, and the devices that Docker is to take.
func ReadNewcomer(ctx context.Context, conn *remote.Host, url, api, name string, devices []string) (Newcomer, error) {
	all, err := ask(ctx, conn, script("newcomer", append([]string{url, api, name}, devices...)...))
	return parseNewcomer(all), err
}

func parseNewcomer(records [][]string) Newcomer {
	n := Newcomer{Unusable: map[string]string{}}
	for _, record := range records {
		if len(record) < 2 {
			continue
		}
		switch kind, value := record[0], record[1]; {
		case kind == "api":
			n.APIAddress = value
		case kind == "self":
			n.OwnAddress = value
		case kind == "curl":
			n.ReachesAPI = value == "0"
		case kind == "route" && len(record) == 4:
			n.Interface, n.Address = value, record[2]
			n.MTU, _ = strconv.Atoi(record[3]) // 0 is unknown
		case kind == "interface":
			n.Unmanaged = value == "unmanaged"
		case kind == "firewalld":
			n.Firewalld = true
		case kind == "clock":
			n.KeepsTime = true
		case kind == "device" && len(record) > 2:
			n.Unusable[value] = record[2]
		}
	}
	return n
}

// Model is what a present node has that a new one should have too.
type Model struct {
	Files Files
	// Packages are its storage clients, Services their daemons, and Booleans the SELinux booleans that let pods use them.
	Packages, Services, Booleans []string
	Firewalld                    bool
}

// ReadModel also reads the files that are named.
func ReadModel(ctx context.Context, conn *remote.Host, paths []string) (model Model, err error) {
	all, err := ask(ctx, conn, script("model"))
	if err != nil {
		return model, err
	}
	paths = slices.Clone(paths)
	for _, record := range all {
		switch kind, value := record[0], strings.Join(record[1:], "\t"); kind {
		case "file":
			paths = append(paths, value)
		case "package":
			model.Packages = append(model.Packages, value)
		case "service":
			model.Services = append(model.Services, value)
		case "boolean":
			model.Booleans = append(model.Booleans, value)
		case "firewalld":
			model.Firewalld = true
		}
	}
	model.Files, err = ReadFiles(ctx, conn, paths)
	return model, err
}

// ResolveNames maps each name that the host can resolve to its addresses.
func ResolveNames(ctx context.Context, conn *remote.Host, names []string) (map[string][]string, error) {
	all, err := ask(ctx, conn, script("resolve-names", names...))
	addresses := map[string][]string{}
	for _, record := range all {
		addresses[record[0]] = append(addresses[record[0]], record[len(record)-1])
	}
	return addresses, err
}

// RetireNode deletes the credentials in a stopped node's folder, and okdup's copies of them.
func RetireNode(folder string) remote.Command { return script("retire-node", StateDir, folder) }
