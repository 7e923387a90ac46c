package facts

import (
	"fmt"
	"testing"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
)

func masterWith(t *testing.T, config string) *ControlPlane {
	t.Helper()
	document, err := yamledit.Parse([]byte(config))
	if err != nil {
		t.Fatal(err)
	}
	return &ControlPlane{Config: document}
}

func TestMayImport(t *testing.T) {
	for list, want := range map[string]bool{
		"null": true, "[]": false, "[{domainName: quay.io}]": false, "[{domainName: quay.io}, {domainName: docker.io}]": true,
		"[{domainName: '*'}]": true, "[{domainName: '*.io:*'}]": true, "[{domainName: 'docker.io:5000'}]": false,
		"[{domainName: docker.io, insecure: true}]": false, "[{domainName: 'docker.io:443', insecure: true}]": true,
	} {
		master := masterWith(t, "imagePolicyConfig: {allowedRegistriesForImport: "+list+"}")
		if got := master.MayImport("docker.io/centos/ruby-25-centos7:latest"); got != want {
			t.Errorf("%s: got %t, want %t", list, got, want)
		}
	}
}

func TestLostReferences(t *testing.T) {
	for _, test := range []struct{ holder, authority, want string }{
		{"/etc/origin/master/hook", "hook-ca.crt", ""},
		{"/etc/origin/master/hook", "/etc/pki/tls/ca.crt", ""},
		{"/etc/origin/master/hook", "/opt/site/ca.crt", "/opt/site/ca.crt"},
		{"/etc/origin/master/hook", "../ca.crt", "/etc/origin/ca.crt"},
		{"/opt/site/hook", "/etc/origin/master/ca.crt", ""},
		{"/opt/site/hook", "ca.crt", "/opt/site/ca.crt"},
		{"/opt/site/hook", "../../etc/pki/ca.crt", "/etc/pki/ca.crt"},
	} {
		h := &Host{ControlPlane: masterWith(t, "auditConfig: {webHookKubeConfig: "+test.holder+"}")}
		h.Files = host.Files{test.holder: {Kind: host.Regular, Content: fmt.Appendf(nil, "clusters: [{cluster: {certificate-authority: %s}}]", test.authority)}}
		got := ""
		for _, lost := range h.LostReferences() {
			got += lost.Path
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
