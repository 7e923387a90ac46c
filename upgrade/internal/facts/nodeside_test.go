package facts

import (
	"testing"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
)

const vmSerial = "VMware-56 4d 39 5e d8 07 e1 8a-cb 25 b7 9f 65 eb 2b 9f\n"

func TestExternalIDs(t *testing.T) {
	const azureFile = "subscriptionId: s\nresourceGroup: Shop\n"
	const machine = "/subscriptions/s/resourceGroups/Shop/providers/Microsoft.Compute/virtualMachines/n1"
	for i, tt := range [][2]string{
		{vSphereID(vmSerial), "564d395e-d807-e18a-cb25-b79f65eb2b9f"},
		{vSphereID("VMware-56 4d"), ""},
		{vSphereID("Not Specified"), ""},
		{azureID([]byte(azureFile+"useInstanceMetadata: true"), "n1"), machine},
		{azureID([]byte(`{"subscriptionId": "s", "resourceGroup": "Shop", "vmType": "standard", "useInstanceMetadata": true}`), "n1"), machine},
		{azureID([]byte(azureFile), "n1"), ""},
		{azureID([]byte(azureFile+"useInstanceMetadata: true\nvmType: vmss"), "n1"), ""},
	} {
		if tt[0] != tt[1] {
			t.Errorf("%d: got %q, want %q", i, tt[0], tt[1])
		}
	}
}

func FuzzVSphereID(f *testing.F) {
	f.Add(vmSerial)
	f.Fuzz(func(t *testing.T, serial string) {
		if id := vSphereID(serial); id != "" && len(id) != 36 {
			t.Errorf("%q is no UUID", id)
		}
	})
}

func TestProxied(t *testing.T) {
	for env, want := range map[string]bool{
		"":                                       false,
		"HTTPS_PROXY=p":                          true,
		"http_proxy=p":                           true,
		"HTTPS_PROXY=p\nNO_PROXY=m1,.svc,":       true,
		"HTTPS_PROXY=p\nNO_PROXY=110.0.0.1":      true,
		"HTTPS_PROXY=p\nNO_PROXY=m1,10.0.0.1":    false,
		"HTTPS_PROXY=p\nno_proxy=10.0.0.1:8443":  false,
		"HTTPS_PROXY=p\nNO_PROXY=m1,10.0.0.0/24": false,
		"HTTPS_PROXY=p\nNO_PROXY=*":              false,
	} {
		file := envfile.Parse([]byte(env))
		if got := proxied(file, "10.0.0.1"); got != want {
			t.Errorf("with %q, got %t", env, got)
		}
		if proxied(file, "127.0.0.1") {
			t.Errorf("with %q, loopback is proxied", env)
		}
	}
}

func TestDockerCannotExec(t *testing.T) {
	for build, want := range map[host.Package]bool{
		{Version: "1.13.1", Release: "75.git8633870.el7.centos"}:  false,
		{Version: "1.13.1", Release: "84.git07f3374.el7.centos"}:  true,
		{Version: "1.13.1", Release: "88.git07f3374.el7"}:         false,
		{Version: "1.13.1", Release: "210.git7d71120.el7.centos"}: false,
		{Version: "1.12.6", Release: "84.el7"}:                    false,
		{}:                                                        false,
	} {
		if got := DockerCannotExec(build); got != want {
			t.Errorf("%v: got %t", build, got)
		}
	}
}
