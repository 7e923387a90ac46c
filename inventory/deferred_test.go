package inventory

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// checkListsAlike holds that ForListing changes no result, and that each host alone is as in the list.
func checkListsAlike(t *testing.T, options Options) {
	t.Helper()
	var listings [2]string
	for i, forListing := range []bool{false, true} {
		options.ForListing = forListing
		inv, err := Load(options)
		if err != nil {
			t.Fatal(err)
		}
		listings[i] = string(listing(t, inv))
		for _, h := range inv.hosts {
			if variables := string(h.VariablesJSON()); !strings.Contains(listings[i], variables) {
				t.Errorf("the list lacks the variables of %s: %s", h.Name, variables)
			}
		}
	}
	if diff := cmp.Diff(listings[0], listings[1]); diff != "" {
		t.Errorf("(-parsed +spelt):\n%s", diff)
	}
}

func TestASpeltLineKeepsItsPlaceAmongTheSources(t *testing.T) {
	hosts := `
n1 a=1 b=1 c=1 d="{'line': 1}" groups=1
n2 a=2 b=2 c=2 d="{'line': 2}" groups=2
n3 a=3 deep=` + strings.Repeat("[", 50) + strings.Repeat("]", 50) + `
n4 a=4
n4 b=4
[all:vars]
a=0
d={'group': 0}
e=0
`
	path := write(t, "hosts", hosts, "host_vars/n1", "b: file\nd: {file: 1}\nf: file\n")
	for _, behaviour := range []string{"replace", "merge"} {
		t.Setenv("ANSIBLE_HASH_BEHAVIOUR", behaviour)
		checkListsAlike(t, Options{Paths: []string{path}})
		checkListsAlike(t, Options{Paths: []string{path}, ExtraVars: []string{"c=extra f=extra"}})
	}
}

// The listing reuses memory and names from host to host, and reads take another way to the same lines.
func TestListingAndReadsAgreeOnDeferredLines(t *testing.T) {
	inv := load(t, `
[a]
n1 x=1 y=2
n2 x=3 z=4
n3 x=5
n[4:6] x=6 x=6 groups=7
n7 x=3.10
n8
[b]
n5 y=8
[a:vars]
y=0
[b:vars]
w=9
`)
	want := map[string]map[string]float64{
		"n1": {"x": 1, "y": 2}, "n2": {"x": 3, "y": 0, "z": 4}, "n3": {"x": 5, "y": 0}, "n4": {"x": 6, "y": 0},
		"n5": {"w": 9, "x": 6, "y": 8}, "n6": {"x": 6, "y": 0}, "n7": {"x": 3.1, "y": 0}, "n8": {"y": 0},
	}
	for range 2 {
		var text strings.Builder
		var list struct {
			Meta struct{ HostVars map[string]map[string]float64 } `json:"_meta"`
		}
		if err := inv.ListJSON(&text); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal([]byte(text.String()), &list); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, list.Meta.HostVars); diff != "" {
			t.Error(diff)
		}
		for host, variables := range want {
			for name, value := range variables {
				if got, err := inv.Host(host).Value(name); err != nil || got.Float() != value {
					t.Errorf("%s of %s: got %v, %v", name, host, got, err)
				}
			}
		}
	}
	if at := inv.Host("n6").Where("x"); at.Line != 6 {
		t.Errorf("x of n6 is at %v", at)
	}
}

// A deferred line hands its memory to the next; one that has a mistake, or adds to a host, must keep it.
func TestALineThatIsKeptKeepsItsVariables(t *testing.T) {
	inv := load(t, "n1 x=1\nn2 x=010\nn3\nn4 x=4\nn1 y=5\nn5\nn6 x=6\nn7 x=7\n")
	for host, want := range map[string]int{"n1": 1, "n2": 8, "n3": 0, "n4": 4, "n5": 0, "n6": 6, "n7": 7} {
		if got := inv.Host(host).Int("x", 0); got != want {
			t.Errorf("x of %s: got %d, want %d", host, got, want)
		}
	}
	if got := inv.Host("n1").Int("y", 0); got != 5 {
		t.Errorf("y of n1: got %d", got)
	}
}
