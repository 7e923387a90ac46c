package host

import "testing"

func TestAPackageMatchesAsInYum(t *testing.T) {
	installed := Package{"3.10.1", "2.el7.git.0"}
	for spec, want := range map[string]bool{
		"origin-sdn-ovs": true, "origin-sdn-ovs-3.10*": true, "origin-sdn-ovs-3.10.1": true, "origin-sdn-ovs-3.10.1-2.*": true,
		"origin-sdn-ovs-3.10.1-2.el7.git.0.x86_64": true,
		"origin-sdn-ovs-3.10":                      false, "origin-sdn-ovs-3.10.0*": false, "origin-sdn-ovs-3.10.1-1.*": false,
	} {
		name, version := SplitSpec(spec)
		if name != "origin-sdn-ovs" || installed.Matches(version) != want || (Package{}).Matches(version) {
			t.Errorf("%s has the name %s, and should match: %t", spec, name, want)
		}
	}
}

func FuzzSplitSpec(f *testing.F) {
	f.Add("cri-o-1.10*")
	f.Fuzz(func(t *testing.T, spec string) {
		if name, version := SplitSpec(spec); name+version != spec {
			t.Errorf("%q became %q and %q", spec, name, version)
		}
	})
}
