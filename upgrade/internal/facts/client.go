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

// LockedOut returns the API's error if it rejected okdup's credentials. The API itself may then be healthy.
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

// OC is the command line that runs a master's oc as the cluster's administrator. It gives the full path,
// since an older oc in /usr/local/bin would come first on the PATH.
func OC(args ...string) []string {
	return slices.Concat([]string{PackagedClient, "--config=" + AdminKubeconfig}, args)
}
