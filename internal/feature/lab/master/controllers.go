package master

import (
	"errors"
	"fmt"

	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// Controllers is "openshift start master controllers". The controllers act only while this process
// leads and reaches its API, and with the configuration that it read when it started.
func (pl *Plane) Controllers(p *proc.Process, host *blueprint.Host, args []string) error {
	c, err := pl.start(p, host, args)
	if err != nil {
		return err
	}
	if err := errors.Join(c.startScheduler(), pl.startCloud(c, c.config.KubernetesMasterConfig.ControllerArguments)); err != nil {
		return err
	}
	settings := controller.Config{RootCA: c.loopback.CA, DefaultNodeSelector: c.config.ProjectConfig.DefaultNodeSelector}
	settings.DaemonsMustFit = c.release == blueprint.OldRelease
	settings.DropsFinalizer = c.release == blueprint.LastRelease
	if c.release != blueprint.OldRelease {
		settings.DaemonSetVersion = "apps/v1"
	}
	if settings.Signer, err = c.signer(); err != nil {
		return fmt.Errorf("failed to start certificate controller: %w", err)
	}
	if settings.SigningDuration, err = c.signingDuration(); err != nil {
		return fmt.Errorf("invalid argument for --experimental-cluster-signing-duration: %w", err)
	}
	if _, err := link.Serve(p, c.address, c.tls, link.Healthy()); err != nil {
		return err
	}
	p.Ready()

	connected := func() bool {
		_, err := c.loopback.Get("/api/v1/namespaces/default")
		if err != nil && p.Context().Err() == nil {
			p.Complain(0, "error retrieving resource lock: %v", err)
		}
		return err == nil
	}
	for pl.Changed.Until(p.Context(), func() bool { return connected() && pl.lead.TryLock() }) {
		p.Println("successfully acquired lease kube-system/openshift-master-controllers")
		manager := controller.Start(pl.Store, settings)
		pl.leader.Store(manager)
		pl.Changed.Until(p.Context(), func() bool { return !connected() })
		pl.leader.Store(nil)
		manager.Stop()
		pl.lead.Unlock()
		pl.Changed.Beat()
	}
	return nil
}

// Settle waits until the leading controllers have nothing left to do. It returns false if none lead.
func (pl *Plane) Settle() bool {
	manager := pl.leader.Load()
	if manager != nil {
		manager.Settle()
	}
	return manager != nil
}

// signer is the CA that signs approved requests, or nil if none is configured.
func (c *process) signer() (*pki.CA, error) {
	certFile, keyFile := c.config.controllerArgument("cluster-signing-cert-file"), c.config.controllerArgument("cluster-signing-key-file")
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	cert, certErr := c.FS.ReadFile(certFile)
	key, keyErr := c.FS.ReadFile(keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	return pki.LoadCA(cert, key)
}
