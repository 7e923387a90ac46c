package host

import (
	"strings"
	"testing"
)

const refusedReturn = `warning: origin-3.9.0-1.el7.x86_64.rpm: Header V4 RSA/SHA1 Signature, key ID 2f297ecc: NOKEY
error: Failed dependencies:
	git is needed by origin-clients-3.9.0-1.el7.x86_64
	docker-common = 2:1.13.1-75.el7 is needed by (installed) docker-lvm-plugin-2:1.13.1-75.el7.x86_64
	file /usr/bin/hyperkube from install of origin-3.9.0-1.el7.x86_64 conflicts with file from package origin-hyperkube-3.10.0-1.el7.x86_64
	installing package origin-3.9.0-1.el7.x86_64 needs 12MB on the /usr filesystem
`

var erasedFirst = Packages{"origin-hyperkube": {"3.10.0", "1.el7"}, "docker-lvm-plugin": {"1.13.1", "75.el7"}}

func TestErasedPackagesAreInNobodysWay(t *testing.T) {
	same(t, []string{
		"git is needed by origin-clients-3.9.0-1.el7.x86_64", "installing package origin-3.9.0-1.el7.x86_64 needs 12MB on the /usr filesystem",
	}, rpmProblems(refusedReturn, erasedFirst))
	same(t, 4, len(rpmProblems(refusedReturn, nil)))
	same(t, []string{"error: rpmdb open failed"}, rpmProblems("error: rpmdb open failed\n", erasedFirst))
}

func FuzzRPMProblems(f *testing.F) {
	f.Add(refusedReturn)
	f.Fuzz(func(t *testing.T, said string) {
		if len(rpmProblems(said, erasedFirst)) == 0 && !strings.Contains(said, "\t") {
			t.Errorf("a failure passed for a success: %q", said)
		}
	})
}
