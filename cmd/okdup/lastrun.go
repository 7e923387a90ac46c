package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade"
)

const lastRunKind = "LastRun"

var lastRunFile = filepath.Join(stateDir, "last-run.json")

// lastRun is the cluster that apply or rollback last began to change from this folder. It holds no secrets.
type lastRun struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Cluster    upgrade.Identity `json:"cluster"`
	Request    upgrade.Request  `json:"request"`
}

// recordLastRun comes before the first change, so that a run that is killed counts too.
func recordLastRun(c *cli.Context, confirmed *upgrade.Plan) error {
	if _, rehearsed := rehearsal(c.Context); rehearsed {
		return nil
	}
	content, err := json.Marshal(lastRun{APIVersion: diag.APIVersion, Kind: lastRunKind, Cluster: confirmed.Cluster, Request: confirmed.Request})
	if err == nil {
		err = localfile.Replace(lastRunFile, content)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", lastRunFile, err)
	}
	return nil
}

// lastRunTarget is nil if there was no run.
func lastRunTarget() (*target, error) {
	var last lastRun
	line, err := localfile.ReadDocument(lastRunFile, lastRunKind, diag.APIVersion, &last)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, diag.Findings{{
			Check: "which-cluster", Severity: diag.Error, File: lastRunFile, Line: line,
			Message: "the record of the last run " + err.Error(), Fix: "name the cluster with -i INVENTORY, or delete the file",
		}}
	}
	return &target{source: "the last run", saved: modified(lastRunFile), cluster: last.Cluster, request: last.Request}, nil
}
