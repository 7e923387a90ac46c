package nodeconfig

import (
	"strconv"

	"github.com/okdup/okdup/internal/pyvalue"
)

// PodLimits are the max-pods and pods-per-core that a kubelet of 3.10 or later runs with.
func PodLimits(document pyvalue.Value) (most, perCore int) {
	const stockMost = 250
	kubelet := kubeletOf(document)
	most, err := strconv.Atoi(kubelet.last("max-pods", ""))
	if err != nil {
		most = stockMost
	}
	perCore, _ = strconv.Atoi(kubelet.last("pods-per-core", "")) // without one, there is no such limit
	return most, perCore
}
