package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
)

// mostCommands is more than any advice should take, with every refusal on the way.
const mostCommands = 10

var (
	advisedRollback = regexp.MustCompile(`(?:go on with|finish it first): okdup rollback(?: --limit (\S+))?`)
	advisedNodes    = regexp.MustCompile(`(?:go on with|finish it(?: first)?|rebuild it(?: first)?|have a quorum|egress IPs|take it out first): okdup nodes (.*?)(?: --limit (\S+))?(?:;|$)`)
	advisedRecovery = regexp.MustCompile(`(?:go on with|finish it first|has ended|renew it|brought back|if so): okdup (certs renew(?: --all)?(?: --ca)?|restore \S+)`)
	advisedApply    = regexp.MustCompile(`okdup (?:apply|plan)`)
	advisedTarget   = regexp.MustCompile(`--to (3\.\d+(?:\.\d+)?)`)
	advisedWaiver   = regexp.MustCompile(`--skip-check ([a-z-]+)`)
	// passingChecks may fail for a moment after a restart.
	passingChecks = []string{"node-ready", "node-name", "master-health", "etcd-health", "kubelet-reach", "readiness"}
)

// mustRecover does what okdup says, and nothing else, until status is content.
func (w *world) mustRecover() {
	w.t.Helper()
	w.say("following the advice")
	operator := &operator{world: w}
	for !settled(w.readStatus()) {
		if next, advised := advisedCommand(w.last.Findings); advised {
			operator.carryOut(next)
		} else {
			operator.mend(nil, w.last.Findings)
		}
	}
	// A removal that stopped in its drain leaves it to the operator whether the node stays.
	if w.hasOpen("removal") && slices.ContainsFunc(w.last.Findings, func(f diag.Finding) bool { return f.Check == "cordoned" && f.Host == spare }) {
		w.uncordon(spare)
	}
	w.mustHold()
	if left := slices.DeleteFunc(w.cordoned(), func(node string) bool { return !slices.Contains(w.listed(), node) }); len(left) > 0 {
		w.t.Fatalf("all is done, and these nodes are still cordoned: %v", left)
	}
}

// advisedCommand finds the okdup command that some findings recommend.
func advisedCommand(findings diag.Findings) (next invocation, advised bool) {
	// Nothing else works until the control plane is back.
	for _, f := range findings {
		if match := advisedRecovery.FindStringSubmatch(f.Fix); match != nil {
			return invocation{recovery: match[1]}, true
		}
	}
	for _, f := range findings {
		if match := advisedNodes.FindStringSubmatch(f.Fix); match != nil {
			return invocation{nodes: match[1], limit: match[2]}, true
		}
		if match := advisedRollback.FindStringSubmatch(f.Fix); match != nil {
			return invocation{rollback: true, limit: match[1]}, true
		}
		advised = advised || f.Severity != diag.Info && advisedApply.MatchString(f.Fix)
	}
	return invocation{}, advised
}

// operator follows advice, and gives up on any that leads nowhere.
type operator struct {
	*world
	commands int
	failed   bool
	// restarted lists the hosts whose node service has been restarted already.
	restarted []string
	waited    time.Duration
}

// carryOut repeats a command, with what its refusals ask for, until it has run.
func (o *operator) carryOut(c invocation) {
	for {
		if o.commands++; o.commands > mostCommands {
			o.t.Fatalf("the advice goes round in circles: %+v", o.last.Findings)
		}
		if strings.Contains(c.limit, spare) && !o.listsSpare() {
			o.findSpare("the advice names a host that is gone: " + c.String())
		}
		if c.recovery == "restore BACKUP" {
			c.recovery = "restore " + o.newestBackup()
		}
		c.patient = true
		end := o.run(c)
		switch {
		case end.refusal != nil:
			o.mend(&c, end.refusal)
		case end.failure != nil && o.failed:
			o.t.Fatalf("the advised command fails again: %v", end.failure)
		case end.failure != nil:
			o.failed = true
			o.mendFailure(end.failure.Error())
		case len(end.Aftermath.Unlisted) > 0:
			o.accountForSpare()
		default:
			return
		}
	}
}

func (o *operator) newestBackup() string {
	if len(o.backups) == 0 {
		o.t.Fatalf("the advice is to restore a backup, and no data was lost: %+v", o.last.Findings)
	}
	return o.backups[len(o.backups)-1]
}

// mendFailure removes the cause that a stopped run names.
func (o *operator) mendFailure(text string) {
	switch {
	case strings.Contains(text, "disruption budget"):
		o.mendCluster(diag.Finding{Check: "disruption-budget"})
	// A restore brings back the Node of a retired host, and pods land on it. The plan has warned of that Node.
	case strings.Contains(text, "what the drain evicted is not ready") && o.retired:
		o.deleteNode(spare)
	}
}

// mend acts on each error, and changes the command where that is the advice. c is nil for the errors of status.
func (o *operator) mend(c *invocation, findings diag.Findings) {
	acted, passing := false, false
	for _, f := range findings {
		if f.Severity == diag.Error {
			acted = o.mendCluster(f) || c != nil && amend(c, f) || acted
			passing = passing || slices.Contains(passingChecks, f.Check)
		}
	}
	if acted {
		return
	}
	if !passing || o.waited > patientWait {
		o.t.Fatalf("the advice leads nowhere: %+v", []diag.Finding(findings))
	}
	pause := max(o.waited, 50*time.Millisecond)
	time.Sleep(pause)
	o.waited += pause
	if c != nil {
		o.commands--
	}
}

// mendCluster does what the advice leaves to a person, and reports whether there was any such thing.
func (o *operator) mendCluster(f diag.Finding) bool {
	switch f.Check {
	case "node-name", "node-ready":
		if slices.Contains(o.restarted, f.Host) {
			return false
		}
		o.restarted = append(o.restarted, f.Host)
		o.administer(f.Host, "systemctl restart origin-node")
	case "disruption-budget":
		o.administer("m1.test", "oc delete pdb --all -n shop")
	case "rollback-unlisted", "unmanaged-followers":
		o.accountForSpare()
	case "node-group-in-use", "node-config-loss", "node-undrained":
		// One of the edits is the inventory as it was.
		o.editGroup((o.edit + 1) % len(groupEdits))
	default:
		return false
	}
	return true
}

func (o *operator) accountForSpare() {
	if o.retired {
		o.deleteNode(spare)
		return
	}
	o.listSpare(true)
}

func (o *operator) findSpare(otherwise string) {
	if o.retired {
		o.t.Fatal(otherwise)
	}
	o.listSpare(true)
}

// amend gives a command what a finding's fix names, and reports whether it is another command now.
func amend(c *invocation, f diag.Finding) bool {
	before := c.String()
	target, waiver := advisedTarget.FindStringSubmatch(f.Fix), advisedWaiver.FindStringSubmatch(f.Fix)
	other, advised := advisedCommand(diag.Findings{f})
	switch {
	case strings.Contains(f.Fix, "--discard-writes"):
		c.discardWrites = true
	case strings.Contains(f.Fix, "with --ca") && !strings.HasSuffix(c.recovery, "--ca"):
		c.recovery += " --ca"
	case advised && (other.rollback != c.rollback || other.nodes != c.nodes || other.recovery != c.recovery):
		*c = other
	case c.rollback && target != nil:
		c.to = target[1]
	case waiver != nil && !slices.Contains(c.waivers, waiver[1]) && !slices.Contains(passingChecks, f.Check):
		c.waivers = append(c.waivers, waiver[1])
	}
	return c.String() != before
}
