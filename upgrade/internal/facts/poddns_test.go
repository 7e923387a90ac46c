package facts

import (
	"slices"
	"testing"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func TestAMovedDNSAddressIsALossWhereDnsmasqMayNotListen(t *testing.T) {
	const onSecond = "dnsIP: 198.51.100.7\n"
	group := nodegroup.ConfigMap{Data: map[string]string{nodegroup.NodeConfigKey: "dnsIP: 0.0.0.0\n"}}
	for _, c := range []struct {
		node, dnsmasq string
		lost          bool
	}{
		{onSecond, "bind-dynamic\nexcept-interface=lo\n# interface=eth1\n", false},
		{onSecond, "except-interface=lo\nexcept-interface=eth0\n", true},
		{onSecond, "listen-address=198.51.100.7\n", true},
		{onSecond, "interface=eth1\n", true},
		{onSecond, "listen-address=198.51.100.7,192.0.2.7\n", false},
		{onSecond + "nodeIP: 198.51.100.7\n", "except-interface=eth0\n", false},
		{"dnsIP: 192.0.2.7\n", "except-interface=eth1\n", false},
	} {
		config, err := yamledit.Parse([]byte(c.node))
		if err != nil {
			t.Fatal(err)
		}
		h := &Host{Host: &settings.Host{}, Kubelet: &Kubelet{Config: config}}
		h.Addresses = []string{"127.0.0.1", "::1", "192.0.2.7", "198.51.100.7"}
		h.Files = host.Files{dnsmasqConfig: {Content: []byte(c.dnsmasq)}}
		lost := group.Losses(nodegroup.Node{Config: c.node, Addresses: h.equalDNSAddresses()})
		if slices.Contains(lost, "dnsIP") != c.lost {
			t.Errorf("%q with %q loses %v", c.node, c.dnsmasq, lost)
		}
	}
}
