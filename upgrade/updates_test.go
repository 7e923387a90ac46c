package upgrade

import (
	"cmp"
	"slices"
	"testing"
)

func TestUpdatesNameTheWayToEachBuild(t *testing.T) {
	const noWay = "there is no upgrade in place: workloads move to a new cluster"
	for _, test := range []struct {
		oldest, newest string
		offered, want  []string
	}{
		{"3.9.0-1.el7", "", nil, []string{"okdup plan", "okdup plan --to 3.11"}},
		{"3.9.0-1.el7", "", []string{"3.9.0-2.el7", "3.10.0-1.el7"}, []string{
			"okdup cannot update within 3.9; openshift-ansible 3.9 can", "okdup plan -e openshift_pkg_version=-3.10.0-1.el7", "okdup plan --to 3.11",
		}},
		{"3.10.0-1.el7", "", []string{"3.11.0-1.el7"}, []string{"okdup plan --to 3.11.0-1.el7"}},
		{"3.10.0-1.el7", "3.11.0-1.el7", []string{"3.10.1-1.el7", "3.11.0-1.el7"}, []string{"some nodes are past it", "okdup plan --to 3.11.0-1.el7"}},
		{"3.11.0-2.el7", "", []string{"3.11.0-1.el7", "3.11.0-10.el7", "3.11.0-2.el7", "3.11.0-3.el7"}, []string{
			"okdup plan --to 3.11.0-3.el7", "okdup plan --to 3.11.0-10.el7", noWay,
		}},
		{"3.7.2-1.el7", "", []string{"3.9.0-1.el7"}, []string{"okdup cannot take 3.7 to 3.9; openshift-ansible can, one release at a time"}},
	} {
		u, offeredTo := &Updates{Version: test.oldest, Asked: 1}, map[string]int{}
		for _, build := range test.offered {
			offeredTo[build] = 1
		}
		u.list(offeredTo, cmp.Or(test.newest, test.oldest))
		var got []string
		for _, update := range u.Updates {
			got = append(got, cmp.Or(update.Command, update.Note))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("from %s with %v:\n%q, want\n%q", test.oldest, test.offered, got, test.want)
		}
	}
}
