package cloud

import (
	"crypto/md5"
	"fmt"
	"net/netip"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// ExternalID is how a kubelet of a release identifies its machine, with a provider or with none.
func ExternalID(provider, release, node string) string {
	switch {
	case provider == "" || provider == "vsphere" && release == blueprint.OldRelease:
		return node
	case provider == "vsphere":
		id := md5.Sum([]byte(node))
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	return provider + "-instance-" + node
}

// SerialFile is where a vSphere machine has its Serial.
const SerialFile = "/sys/class/dmi/id/product_serial"

// Serial is a vSphere machine's UUID, as its firmware spells it.
func Serial(node string) string {
	id := md5.Sum([]byte(node))
	return fmt.Sprintf("VMware-% x-% x\n", id[:8], id[8:])
}

// Address is an entry of a Node's status.addresses.
type Address struct{ Type, Address string }

// Addresses are those that a provider reports beside the machine's own. The public one is translated, so no interface has it.
func Addresses(provider, ip string) []Address {
	if provider == "" || provider == "vsphere" {
		return nil
	}
	own := netip.MustParseAddr(ip).As4()
	public := fmt.Sprintf("198.18.%d.%d", own[2], own[3])
	addresses := []Address{{"ExternalIP", public}}
	if provider == "aws" {
		addresses = append(addresses,
			Address{"InternalDNS", "ip-" + strings.ReplaceAll(ip, ".", "-") + ".ec2.internal"},
			Address{"ExternalDNS", "ec2-" + strings.ReplaceAll(public, ".", "-") + ".compute-1.amazonaws.com"})
	}
	return addresses
}
