package nodeconfig

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/okdup/okdup/internal/pyvalue"
)

// Reservation is an amount of one resource that the kubelet keeps from the pods.
type Reservation struct {
	Flag, Resource string
	// Written is the amount as the flag spells it.
	Written string
	Amount  resource.Quantity
}

// Reservations lists what kube-reserved and system-reserved hold. An amount that is no quantity has its own problem.
func Reservations(document pyvalue.Value) []Reservation {
	var all []Reservation
	for _, flag := range []string{"kube-reserved", "system-reserved"} {
		names, amounts := Pairs(kubeletOf(document).values(flag), "=")
		for _, name := range names {
			if written := amounts[name]; quantity(written) == nil {
				all = append(all, Reservation{Flag: flag, Resource: name, Written: written, Amount: resource.MustParse(written)})
			}
		}
	}
	return all
}
