package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check that the cluster works at " + release.OneOf(release.WithNodeGroups()) + ", and that its applications are back",
		UsageText: "okdup verify -i hosts",
		Flags:     clusterFlags(append(loginFlags(), outputFlag("text", "json"))...),
		Action:    verify,
	}
}

func verify(c *cli.Context) error {
	account, err := testAccount(c)
	if err != nil {
		return err
	}
	client, err := openCluster(c, requestOf(c, upgrade.Request{}), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	verification, err := client.Verify(c.Context, upgrade.VerifyOptions{Login: account})
	if err != nil {
		return err
	}
	err = show(c, verification, report.Style.NamedVerification)
	if err == nil && verification.Findings.Err() != nil {
		return exitStatus(exitFailed)
	}
	return err
}
