package from39

import (
	"testing"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func TestJudgesTheDockerThatWouldBeInstalled(t *testing.T) {
	h := &facts.Host{
		Host:    &settings.Host{Name: "n1", Node: true, Platform: settings.Platform{Docker: "1.13.1"}},
		State:   host.State{Packages: host.Packages{"docker": {Version: "1.12.6", Release: "71.el7"}}},
		Kubelet: &facts.Kubelet{Sysconfig: envfile.Parse(nil)},
	}
	for release, refused := range map[string]bool{"84.git07f3374.el7": true, "88.git07f3374.el7": false} {
		supply := &facts.Supply{Resolution: host.Resolution{Packages: host.Packages{"docker": {Version: "1.13.1", Release: release}}}}
		cluster := &facts.Cluster{Hosts: []*facts.Host{h}, Preflight: facts.Preflight{Supplies: map[string]*facts.Supply{h.Name: supply}}}
		in := checks.Input{View: target.Target{Goal: conversion{}}.On(cluster), Chosen: steps.EveryHost}
		if err := in.Run(dockerBuilds).Err(); (err != nil) != refused {
			t.Errorf("for %s, got %v", release, err)
		}
	}
}
