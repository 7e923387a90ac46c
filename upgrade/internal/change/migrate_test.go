package change

import (
	"slices"
	"strings"
	"testing"
)

// migrationOutput has the form of the real client's, in both releases.
const migrationOutput = `E0102 12:13:58.480777 error:     -n default pods/p1: Pod "p1" is invalid: spec: Forbidden: pod updates may not change fields
{"Volumes":[{"Name":"default-token-zwg4h"}]}

A: {"memory":"512Mi"}

E0102 12:13:58.480901 error:      nodes/n1: Operation cannot be fulfilled on nodes "n1": the object has been modified
summary: total=2 errors=2 ignored=0 unchanged=0 migrated=0
info: to rerun only failing resources, add --include=nodes,pods
error: exited without processing all resources: Get https://m1:8443/api/v1/pods: dial tcp: connection refused
error: 2 resources failed to migrate
`

func TestOnlyAVerdictOnAnObjectIsLasting(t *testing.T) {
	failures := failedObjects(migrationOutput)
	if len(failures) != 2 || failures[1].name != "nodes/n1" {
		t.Fatalf("got %v", failures)
	}
	if got := refusedObjects(failures); !slices.Equal(got, []string{"-n default pods/p1"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzMigrationOutput(f *testing.F) {
	f.Add(migrationOutput)
	f.Fuzz(func(t *testing.T, output string) {
		for _, failure := range failedObjects(output) {
			if !strings.Contains(output, failure.name+": "+failure.reason) {
				t.Errorf("%v is not in the output", failure)
			}
		}
	})
}
