package facts

import (
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// This file is how okdup acts as the cluster's administrator.

// useAdminContext undoes, in the facts only, an "oc login" that somebody ran with the administrator's
// kubeconfig. okdup's client, and the copy that a master's kubelet bootstraps with, then have the right identity.
func (h *Host) useAdminContext() {
	file := h.Files[AdminKubeconfig]
	context := kube.OtherAdminContext(file.Content)
	if context == "" {
		return
	}
	document, err := yamledit.Parse(file.Content)
	if err == nil {
		err = document.Set(yamledit.At("current-context"), context)
	}
	if err == nil {
		file.Content, err = document.Bytes()
	}
	// Otherwise the file stays as it is, and its current context is reported.
	if err == nil {
		h.Files[AdminKubeconfig] = file
		h.ControlPlane.AdminContext = context
	}
}

// LockedOut says why the API could not be read, if that is down to okdup's credentials and may be no fault of the API's.
func (c *Cluster) LockedOut() error {
	if c.API != nil {
		return nil
	}
	for _, h := range c.Masters() {
		if h.Readable() && kube.Unauthorized(h.ControlPlane.APIErr) {
			return h.ControlPlane.APIErr
		}
	}
	if kube.Unauthorized(c.APIErr) {
		return c.APIErr
	}
	return nil
}

// OC is a command line of a master's own client, as the cluster's administrator. An older
// one in /usr/local/bin would come first on the path.
func OC(args ...string) []string {
	return slices.Concat([]string{PackagedClient, "--config=" + AdminKubeconfig}, args)
}
