package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// changeCluster is what the commands that change a cluster share: the log, the question, the progress and the last words.
func changeCluster(c *cli.Context, request upgrade.Request, work func(*upgrade.Client, upgrade.RunOptions) (*upgrade.Outcome, error)) error {
	outliveReader()
	log, err := openLog(c)
	if err != nil {
		return err
	}
	defer log.Close()
	client, err := openCluster(c, request, log)
	if err != nil {
		return err
	}
	defer client.Close()

	progress := progressOf(c)
	answers := bufio.NewReader(c.App.Reader)
	outcome, err := work(client, upgrade.RunOptions{
		WaitTimeout: c.Duration("wait-timeout"), Events: progress.Show,
		Confirm: func(left *upgrade.Plan) error {
			progress.Pause()
			if err := confirm(c, answers, left); err != nil {
				return err
			}
			return recordLastRun(c, left)
		},
	})
	progress.Pause()
	// After a hangup, the log is all that is left to read.
	fmt.Fprint(log, outages(report.Style{}, outcome.Aftermath))
	endStream(progress, outcome, err)
	return showOutcome(c, outcome, err, log.Name())
}

func progressOf(c *cli.Context) report.Progress {
	if wantsJSON(c) {
		return report.JSONProgress(c.App.Writer)
	}
	return report.NewProgress(c.App.ErrWriter, c.Bool("verbose"))
}

// forPeople is where text goes: standard output, unless that carries JSON.
func forPeople(c *cli.Context) io.Writer {
	if wantsJSON(c) {
		return c.App.ErrWriter
	}
	return c.App.Writer
}

func confirm(c *cli.Context, answers *bufio.Reader, left *upgrade.Plan) error {
	out := forPeople(c)
	if _, rehearsed := rehearsal(c.Context); !rehearsed {
		fmt.Fprintln(out, report.StyleOf(out).Summary(left, c.Bool("verbose")))
	}
	question := "Run " + report.Extent(left)
	if back := left.WayBack; back != nil && back.Loss != nil {
		question = report.Loss(back.Loss) + "Discard that, and run " + report.Extent(left)
	}
	return ask(c, answers, question)
}

// ask returns errDeclined unless the answer is yes.
func ask(c *cli.Context, answers *bufio.Reader, question string) error {
	if c.Bool("yes") {
		return nil
	}
	report.Sayf(c.App.ErrWriter, "%s? Type yes to go on: ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := answers.ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		if said == "yes" {
			return nil
		}
	case <-c.Done():
	}
	fmt.Fprintln(c.App.ErrWriter)
	return errDeclined
}

var errDeclined = errors.New("the changes were not confirmed")

// dryRun shows what a command would do.
func dryRun(c *cli.Context, request upgrade.Request, work func(*upgrade.Client) (*upgrade.Plan, error)) error {
	client, err := openCluster(c, request, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	plan, err := work(client)
	if err != nil {
		return err
	}
	out, last := c.App.Writer, "Nothing was changed. To do this, leave out --dry-run.\n"
	switch {
	case plan.Findings.Err() != nil:
		last = refusedUnchanged
	case plan.Empty():
		last = "Nothing to change.\n"
	}
	if wantsJSON(c) {
		err = report.JSON(out, plan)
	} else {
		_, err = io.WriteString(out, report.StyleOf(out).Summary(plan, c.Bool("verbose"))+"\n"+last)
	}
	if err == nil && plan.Findings.Err() != nil {
		return exitStatus(exitRefused)
	}
	return err
}
