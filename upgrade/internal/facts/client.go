package facts

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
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
		h.ControlPlane.adminContext = context
	}
}

// Command makes a command line fit for the host. One from OC gets the client that the host has, and the administrator's context.
func (h *Host) Command(args ...string) remote.Command {
	if len(args) == 0 || args[0] != packagedClient {
		return host.Command(args...)
	}
	client, args := packagedClient, args[1:]
	if !h.Package("-clients").Installed() && h.InDocker(h.APIUnit()) {
		client = copiedClient
	}
	if h.Master && h.ControlPlane.adminContext != "" {
		args = slices.Concat([]string{"--context=" + h.ControlPlane.adminContext}, args)
	}
	return host.Client(client, args...)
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
