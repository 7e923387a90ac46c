package host

import (
	"strings"
	"testing"
)

const newcomerAnswer = "api\t10.0.0.1\nself\t\ncurl\t7\nroute\teth0\t10.0.0.9\t1450\ninterface\tunmanaged\nclock\tactive\ndevice\t/dev/vdb\tholds data (xfs)\nend\n"

func TestParseNewcomer(t *testing.T) {
	all, err := records(newcomerAnswer)
	must(t, err)
	same(t, Newcomer{
		APIAddress: "10.0.0.1", Interface: "eth0", Address: "10.0.0.9", MTU: 1450, Unmanaged: true, KeepsTime: true,
		Unusable: map[string]string{"/dev/vdb": "holds data (xfs)"},
	}, parseNewcomer(all))
}

func FuzzParseNewcomer(f *testing.F) {
	f.Add(newcomerAnswer)
	f.Fuzz(func(t *testing.T, answer string) {
		all, _ := records(answer)
		if parseNewcomer(all).ReachesAPI && !strings.Contains(answer, "curl\t0") {
			t.Errorf("%q reaches the API", answer)
		}
	})
}
