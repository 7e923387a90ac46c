package facts

import (
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

// This file tells what a cloud provider calls a machine. A kubelet deletes its Node if that has another ID.

const (
	vSphere = "vsphere"
	azure   = "azure"

	serialFile = "/sys/class/dmi/id/product_serial"
)

// MayChangeID reports whether the node's provider can give the machine another ID at 3.10 than at 3.9.
func (h *Host) MayChangeID() bool {
	provider := h.RunsOn().Cloud
	return provider == vSphere || provider == azure
}

func (h *Host) instanceFiles() []string {
	if h.RunsOn().Cloud == vSphere {
		return []string{serialFile}
	}
	return nil
}

// NewExternalID is the ID that the 3.10 kubelet will give its machine. It is empty if only the cloud could tell.
func (h *Host) NewExternalID() string {
	switch platform := h.RunsOn(); platform.Cloud {
	case vSphere:
		return vSphereID(string(h.Files[serialFile].Content))
	case azure:
		return azureID(h.Files[platform.CloudConfig].Content, h.Kubelet.NodeName)
	}
	return ""
}

var vSphereSerial = regexp.MustCompile(`^VMware(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$`)

func vSphereID(serial string) string {
	compact := strings.NewReplacer(" ", "", "-", "").Replace(strings.TrimSpace(serial))
	if parts := vSphereSerial.FindStringSubmatch(compact); parts != nil {
		return strings.Join(parts[1:], "-")
	}
	return ""
}

// azureID returns the ID of a standalone VM that uses the instance metadata. For any other, both releases get the same ID from Azure.
func azureID(providerFile []byte, node string) string {
	var config struct {
		SubscriptionID, ResourceGroup, VMType string
		UseInstanceMetadata                   bool
	}
	if yaml.Unmarshal(providerFile, &config) != nil || !config.UseInstanceMetadata || config.VMType != "" && config.VMType != "standard" {
		return ""
	}
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/virtualMachines/%s",
		config.SubscriptionID, config.ResourceGroup, node)
}
