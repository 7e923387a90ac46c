package kubelet

import "time"

// renewalDue reports whether a stored certificate is old enough to be renewed. The real kubelet picks a moment
// between 70 and 90 percent of its life; this one looks only as it starts.
func (k *kubelet) renewalDue(kind string) bool {
	pair, ok := k.storedPair(kind)
	return ok && time.Since(pair.Leaf.NotBefore) > pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore)/10*7
}

func (k *kubelet) planRenewals() {
	if k.flags.Get("rotate-certificates", "") == "true" && k.renewalDue("client") {
		k.renewal = k.newClientRequest()
	}
	if k.flags.RequestsServingCertificate(k.release) && k.renewalDue("server") {
		k.servingRequest = k.newServingRequest()
	}
}

// renewClient asks as the node itself, which goes on with the old certificate meanwhile.
func (k *kubelet) renewClient() {
	if k.renewal != nil && k.api != nil && k.obtain(k.renewal, k.api) {
		k.renewal = nil
		k.failed("Unable to use the new client certificate", k.loadIdentity())
		k.connect()
	}
}
