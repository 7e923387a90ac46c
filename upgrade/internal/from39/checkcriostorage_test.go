package from39

import (
	"testing"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func TestRefusesToEmptyTheStorageOfPodman(t *testing.T) {
	for name, refused := range map[string]bool{"podman": true, "buildah": true, "cri-tools": false} {
		h := &facts.Host{
			Host:    &settings.Host{Name: "n1", Node: true},
			State:   host.State{Packages: host.Packages{name: {Version: "1.0", Release: "1.el7"}}},
			Kubelet: &facts.Kubelet{Sysconfig: envfile.Parse(nil)},
		}
		in := checks.Input{View: target.Target{Goal: conversion{}}.On(&facts.Cluster{})}
		if err := in.Run(func(c *checks.Checker) { checks.SharedStorage(c, h) }).Err(); (err != nil) != refused {
			t.Errorf("with %s, got %v", name, err)
		}
	}
}
