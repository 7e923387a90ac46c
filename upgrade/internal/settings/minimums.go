package settings

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

// Minimums are what openshift-ansible's health checks ask of a host. A disabled check asks nothing.
type Minimums struct {
	// FreeSpace maps folders to bytes.
	FreeSpace map[string]int64
	Memory    int64
	// Images is true if the registries are to be asked for the host's images.
	Images bool
}

// Disk space is counted in powers of ten, and memory in powers of two.
const (
	Gigabyte = 1e9
	Gibibyte = 1 << 30
)

func (r *reader) minimums(h *inventory.Host) Minimums {
	var disabled []string
	if value, found := h.Peek("openshift_disable_check"); found && h.Has("openshift_disable_check") {
		disabled = strings.FieldsFunc(value.String(), func(r rune) bool { return strings.ContainsRune(`,[]'" `, r) })
	}
	enabled := func(check string) bool { return !slices.Contains(disabled, check) && !slices.Contains(disabled, "*") }
	m := Minimums{Images: enabled("docker_image_availability")}
	if enabled("memory_availability") {
		const name = "openshift_check_min_host_memory_gb"
		gibibytes := 8.0
		if h.InGroup("masters") {
			gibibytes = 16
		}
		if value, err := h.Value(name); err == nil {
			gibibytes = r.amount(h, name, value, gibibytes)
		}
		m.Memory = int64(gibibytes * Gibibyte)
	}
	if enabled("disk_availability") {
		m.FreeSpace = r.freeSpace(h)
	}
	return m
}

func (r *reader) freeSpace(h *inventory.Host) map[string]int64 {
	const name = "openshift_check_min_host_disk_gb"
	gigabytes := map[string]float64{"/var": 5, "/usr/local/bin": 1, "/tmp": 1}
	if h.InGroup("masters") {
		gigabytes["/var"] = 10
	}
	value, err := h.Value(name)
	if err == nil && value.Kind() != pyvalue.Dict {
		gigabytes["/var"] = r.amount(h, name, value, gigabytes["/var"])
	} else if err == nil {
		maps.Copy(gigabytes, r.freeSpaceByFolder(h, name, value, gigabytes))
	}
	bytes := map[string]int64{}
	for folder, amount := range gigabytes {
		bytes[folder] = int64(amount * Gigabyte)
	}
	return bytes
}

// freeSpaceByFolder reads {FOLDER: {GROUP: GB}}. As in the playbooks, only the usual folders count.
func (r *reader) freeSpaceByFolder(h *inventory.Host, name string, value inventory.Value, usual map[string]float64) map[string]float64 {
	chosen := map[string]float64{}
	for key, byGroup := range value.All() {
		folder := path.Clean(key.String())
		if byGroup.Kind() != pyvalue.Dict {
			r.refuse("setting", h.Where(name), fmt.Sprintf("%s gives no groups for %s", name, folder),
				"write it as {'/var': {'oo_masters_to_config': 10, 'oo_nodes_to_config': 5}}")
			continue
		}
		for _, group := range []string{"masters", "nodes", "etcd"} {
			if amount, given := byGroup.Get("oo_" + group + "_to_config"); given && h.InGroup(group) && usual[folder] > 0 {
				chosen[folder] = max(chosen[folder], r.amount(h, name, amount, usual[folder]))
			}
		}
	}
	return chosen
}

// amount parses a number of gigabytes. As in the playbooks, zero means the fallback.
func (r *reader) amount(h *inventory.Host, name string, value inventory.Value, fallback float64) float64 {
	const most = 1e6
	amount, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	if err != nil || math.IsNaN(amount) || amount < 0 || amount > most {
		r.refuse("setting", h.Where(name), fmt.Sprintf("%s holds %s, which is no number of gigabytes", name, value.Repr()),
			"set it to a number such as 4 or 7.5")
		return fallback
	}
	if amount == 0 {
		return fallback
	}
	return amount
}
