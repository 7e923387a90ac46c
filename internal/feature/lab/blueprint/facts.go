package blueprint

import (
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

// giveFacts lets the inventory's templates see the lab's hardware, as they would have when the cluster was installed.
func giveFacts(inv *inventory.Inventory) {
	hardware := inventory.Facts{
		"processor_vcpus": pyvalue.NewInt(CPUs), "processor_count": pyvalue.NewInt(CPUs),
		"processor_cores": pyvalue.NewInt(1), "processor_threads_per_core": pyvalue.NewInt(1),
		"memtotal_mb": pyvalue.NewInt(MemoryMB), "swaptotal_mb": pyvalue.NewInt(0), "architecture": pyvalue.NewString("x86_64"),
	}
	byHost := map[string]inventory.Facts{}
	for _, h := range inv.Hosts("all") {
		byHost[h.Name] = hardware
	}
	inv.SetFacts(byHost)
}
