package settings

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/removed"
	"github.com/okdup/okdup/inventory"
)

const variablesPage = "docs/from-ansible.md"

func TestEveryVariableIsDocumented(t *testing.T) {
	read := slices.Concat(askedVariables(t), spelledVariables(t))
	// These are only tested for being set, under names that are put together.
	read = append(read, slices.Concat(slices.Collect(maps.Values(cloudNeeds))...)...)
	for _, r := range release.All {
		for _, old := range removed.RefusedBy(r) {
			read = append(read, old.Name)
		}
	}
	documented := documentedVariables(t)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(read))) {
		if !slices.Contains(documented, name) {
			t.Errorf("okdup reads %s: give it a row in %s", name, variablesPage)
		}
	}
	for _, name := range documented {
		if !slices.Contains(read, name) {
			t.Errorf("%s has a row for %s, which okdup does not read", variablesPage, name)
		}
	}
}

// askedVariables lists what the settings ask an inventory for, in each case that reads other names.
func askedVariables(t *testing.T) (names []string) {
	hosts := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(hosts, []byte("[masters]\nm\n[etcd]\nm\n[nodes]\nm\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, own := range release.All[1:] {
		for _, product := range []string{"origin", "openshift-enterprise"} {
			inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}, ExtraVars: []string{
				"openshift_deployment_type=" + product, "oreg_auth_user=u ansible_service_broker_remove=true template_service_broker_remove=true",
			}})
			if err != nil {
				t.Fatal(err)
			}
			_, _ = Read(inv, inventory.Connection{}, own) // only what it asks for counts here
			names = append(names, inv.Asked()...)
		}
	}
	return names
}

// spelledVariables finds in the source the names that are read only in some cases, or by other commands.
func spelledVariables(t *testing.T) (names []string) {
	literal := regexp.MustCompile(`"((?:okdup|openshift|osm|osn|oreg|os|ansible|l)_\w*[a-z])"`)
	partsOfNames := []string{"ansible_service_broker", "openshift_sdn"}
	for _, folder := range []string{".", "../../../nodegroup"} {
		files, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if len(files) == 0 {
			t.Fatalf("no source in %s: %v", folder, err)
		}
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			for _, match := range literal.FindAllStringSubmatch(readText(t, file), -1) {
				if !slices.Contains(partsOfNames, match[1]) {
					names = append(names, match[1])
				}
			}
		}
	}
	return names
}

// documentedVariables lists the names in the first column of the page's tables of variables.
func documentedVariables(t *testing.T) (names []string) {
	_, tables, _ := strings.Cut(readText(t, "../../../"+variablesPage), "\n## Variables\n")
	for _, row := range regexp.MustCompile(`(?m)^\|([^|]*)\|`).FindAllStringSubmatch(tables, -1) {
		for i, part := range strings.Split(row[1], "`") {
			if i%2 == 1 {
				names = append(names, expandBraces(part)...)
			}
		}
	}
	return names
}

func expandBraces(pattern string) (names []string) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		names = append(names, expandBraces(before+choice+after)...)
	}
	return names
}

func readText(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
