package main

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func certsCommand() *cli.Command {
	return &cli.Command{
		Name:  "certs",
		Usage: "list the cluster's certificates, and renew them",
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "show each certificate, the soonest end first; exit with 2 if one is due, and 1 if one has ended",
				UsageText: "okdup certs list -i hosts [--within DAYS]", Action: listCertificates,
				Flags: connectionFlags(withinFlag(), outputFlag("text", "json")),
			},
			{
				Name: "renew", Usage: "renew the certificates that are due or have ended, even while the cluster is down",
				UsageText: "okdup certs renew -i hosts [--within DAYS | --all] [--ca]", Action: renewCertificates,
				Flags: connectionFlags(runFlags(withinFlag(),
					&cli.BoolFlag{Name: "all", Usage: "renew every certificate but the CAs, due or not", DisableDefaultText: true},
					&cli.BoolFlag{Name: "ca", Usage: "give each CA a later end too, with the same key", DisableDefaultText: true},
					skipCheckFlag(),
				)...),
			},
		},
	}
}

func withinFlag() cli.Flag {
	const century = 36500
	return &cli.IntFlag{
		Name: "within", Usage: "count a certificate as due `DAYS` before its end", DefaultText: "openshift_certificate_expiry_warning_days, or 30",
		Action: within("within", 1, century),
	}
}

func dueWithin(c *cli.Context) time.Duration { return time.Duration(c.Int("within")) * 24 * time.Hour }

func listCertificates(c *cli.Context) error {
	client, err := openRecovery(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	list, err := client.Certificates(c.Context, dueWithin(c))
	if err == nil {
		err = show(c, list, func(style report.Style, list *upgrade.Certificates) string {
			return style.Certificates(list) + renewalAdvice(c, list)
		})
	}
	some := func(state string) bool {
		return slices.ContainsFunc(list.Certificates, func(c upgrade.Certificate) bool { return c.State == state })
	}
	switch {
	case err != nil:
		return err
	case some(upgrade.Ended) || list.Findings.Err() != nil:
		return exitStatus(exitFailed)
	case some(upgrade.Due):
		return exitStatus(exitPending)
	}
	return nil
}

// renewalAdvice is the command that renews what the list shows as due, on the same cluster.
func renewalAdvice(c *cli.Context, list *upgrade.Certificates) string {
	due := slices.DeleteFunc(slices.Clone(list.Certificates), func(c upgrade.Certificate) bool { return c.State == upgrade.Valid || !c.Renewable })
	if len(due) == 0 {
		return ""
	}
	next := []string{"okdup", "certs", "renew"}
	if slices.ContainsFunc(due, func(c upgrade.Certificate) bool { return c.CA }) {
		next = append(next, "--ca")
	}
	next = withFlags(c, next, slices.Concat([]string{"within"}, waysToHosts)...)
	return "Next: " + commandWith(c, next, c.IsSet("extra-vars")) + "\n"
}

func renewCertificates(c *cli.Context) error {
	request, err := recoveryRequest(c)
	if err != nil {
		return err
	}
	options := upgrade.RenewOptions{All: c.Bool("all"), CA: c.Bool("ca"), Within: dueWithin(c)}
	if c.Bool("dry-run") {
		return dryRun(c, request, func(client *upgrade.Client) (*upgrade.Plan, error) { return client.PlanRenewal(c.Context, options) })
	}
	return changeCluster(c, request, func(client *upgrade.Client, run upgrade.RunOptions) (*upgrade.Outcome, error) {
		options.RunOptions = run
		return client.Renew(c.Context, options)
	})
}
