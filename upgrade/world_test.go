package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const (
	// spare is the worker that may leave the inventory, be retired, or be lost, removed and added.
	spare       = "n2.test"
	newerBuild  = "3.10.1"
	lastRelease = "3.11"
	// briefWait is for runs that are allowed to fail, so a slow machine only makes another sequence of them.
	briefWait = 10 * time.Second
)

// groupEdits are what the workers' group may have: nothing, an edit that needs a drain, and one that needs none.
var groupEdits = []string{
	"",
	"{'key': 'kubeletArguments.system-reserved', 'value': ['cpu=100m']}",
	"{'key': 'kubeletArguments.image-gc-high-threshold', 'value': ['90']}",
}

// world is a lab, and a model of what people have done to it.
type world struct {
	t *testing.T
	*rehearsal
	installed string
	masters   []string

	// original is the inventory before any edit. edit is an index of groupEdits.
	original          string
	edit              int
	unlisted, retired bool

	// projects must exist: people made them, and have not agreed to lose them.
	projects     []string
	projectsMade int
	deletedNodes []string
	// backups has the folder of each whole one. etcdLost is set from the loss of all data until a restore is complete.
	backups  []string
	etcdLost bool
	// changed is set once okdup has written anything, and verified while its last word is that all is done.
	changed, verified bool
	// last is the status after the latest event.
	last *Status
}

// newWorld takes the faults that the lab starts with.
func newWorld(t *testing.T, installed string, masters []string, faults ...string) *world {
	t.Helper()
	content, err := os.ReadFile(clusterFile("bare.ini"))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, installed: installed, masters: masters}
	w.original = strings.ReplaceAll(string(content), "m1.test", fmt.Sprintf("m[1:%d].test", len(masters)))
	path := filepath.Join(t.TempDir(), "hosts")
	writePrivate(t, path, []byte(w.original))
	faults = append(faults, "newer-build", "os-updates")
	w.rehearsal = rehearseInventory(t, installed, path, faults...)
	w.say("a lab at %s, with the masters %v and %v", installed, masters, faults)
	return w
}

// say tells the story of a sequence, apart from rapid's own log of draws.
func (w *world) say(format string, args ...any) {
	w.t.Helper()
	w.t.Logf("=> "+format, args...)
}

func (w *world) writeInventory() {
	text := strings.Replace(w.original, "'edits': []", "'edits': ["+groupEdits[w.edit]+"]", 1)
	if !w.listsSpare() {
		text = strings.Replace(text, spare, "# "+spare, 1)
	}
	if err := os.WriteFile(w.options.Inventory, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.verified = false
}

func (w *world) listsSpare() bool { return !w.unlisted && !w.retired }

func (w *world) listed() []string {
	hosts := append(slices.Clone(w.masters), "n1.test")
	if w.listsSpare() {
		return append(hosts, spare)
	}
	return hosts
}

func (w *world) listSpare(listed bool) {
	w.say("the inventory has %s: %t", spare, listed)
	w.unlisted = !listed
	w.writeInventory()
}

func (w *world) editGroup(edit int) {
	w.say("the workers' edits are [%s]", groupEdits[edit])
	w.edit = edit
	w.writeInventory()
}

// administer reports whether a person's command worked. It need not: the API may be on its way down.
func (w *world) administer(host, script string) bool {
	output, code := w.Exec(host, script)
	w.say("on %s: %s: %s", host, script, strings.TrimSpace(output))
	w.verified = false
	return code == 0
}

func (w *world) addProject() {
	w.projectsMade++
	name := fmt.Sprint("project-", w.projectsMade)
	if w.administer("m1.test", createProject(name)) {
		w.projects = append(w.projects, name)
	}
}

func (w *world) deleteNode(name string) {
	w.deletedNodes = append(w.deletedNodes, name)
	w.administer("m1.test", "oc delete node "+name)
}

// uncordon edits the Node, since the lab's oc has no such command.
func (w *world) uncordon(name string) {
	w.administer("m1.test", "oc get node "+name+" -o yaml | grep -v -e unschedulable: -e resourceVersion: | oc replace -f -")
	if slices.Contains(w.cordoned(), name) {
		w.t.Fatalf("%s could not be uncordoned", name)
	}
}

func (w *world) retireSpare() {
	w.say("%s is retired", spare)
	w.administer(spare, "systemctl stop origin-node")
	w.deleteNode(spare)
	w.retired = true
	w.writeInventory()
}

func (w *world) strike(fault string) {
	w.say("the fault %s strikes", fault)
	w.verified = false
	// The lab rewrites the CA's file, which time does not, and the cluster is known by that file.
	for _, master := range w.masters {
		if fault == "ca-expired" && w.joined(master) {
			w.must(w.t, master, fmt.Sprintf("mkdir -p -m 700 %s && { [[ -e %s ]] || cp %s %[2]s; }", hostStateDir, facts.FirstCA, facts.MasterCA))
		}
	}
	if err := w.Strike(fault); err != nil {
		w.t.Fatal(err)
	}
}

// names lists the objects of a kind, and reports whether the API answered.
func (w *world) names(kind string) (names []string, answers bool) {
	output, code := w.Exec("m1.test", "oc get "+kind+" -o name")
	if code != 0 {
		return nil, false
	}
	for field := range strings.FieldsSeq(output) {
		names = append(names, filepath.Base(field))
	}
	return names, true
}

func (w *world) cordoned() (nodes []string) {
	output, _ := w.Exec("m1.test", "oc get nodes") // an API that is down lists none
	for line := range strings.Lines(output) {
		if strings.Contains(line, "SchedulingDisabled") {
			nodes = append(nodes, strings.Fields(line)[0])
		}
	}
	return nodes
}

func (w *world) build(host string) string {
	return w.must(w.t, host, "rpm -q --qf '%{VERSION}-%{RELEASE}' origin-node")
}

// joined is false for a host that is bare, joining or removed.
func (w *world) joined(host string) bool {
	_, code := w.Exec(host, "[[ -d /etc/origin/node && ! -e "+hostStateDir+"/standing ]]")
	return code == 0
}

func (w *world) hasOldMaster() bool { return strings.HasPrefix(w.build("m1.test"), "3.9.") }

// invocation is one command that changes the cluster, as it would be typed.
type invocation struct {
	rollback, discardWrites bool
	to, limit               string
	waivers                 []string
	// nodes has the words after "okdup nodes", if that is the command.
	nodes string
	// recovery has the words after "okdup", for a restore or a renewal.
	recovery string
	// cut is where it is killed, if it gets that far.
	cut     cut
	patient bool
}

func (c invocation) String() string {
	words := []string{"okdup apply"}
	if c.rollback {
		words = []string{"okdup rollback"}
	} else if c.nodes != "" {
		words = []string{"okdup nodes", c.nodes}
	} else if c.recovery != "" {
		words = []string{"okdup", c.recovery}
	}
	for _, flag := range [][2]string{{"--to", c.to}, {"--limit", c.limit}, {"--skip-check", strings.Join(c.waivers, ",")}} {
		if flag[1] != "" {
			words = append(words, flag[0], flag[1])
		}
	}
	if c.discardWrites {
		words = append(words, "--discard-writes")
	}
	return strings.Join(words, " ")
}

// ending is how a command ended. At most one of its refusal and its failure is set.
type ending struct {
	*Outcome
	refusal diag.Findings
	failure error
}

// run also makes sure that a refusal has changed nothing.
func (w *world) run(c invocation) ending {
	w.t.Helper()
	typed := *w.rehearsal
	typed.options.Limit, typed.options.SkipChecks = c.limit, c.waivers
	if !c.rollback {
		typed.options.To = c.to
	}
	if !c.patient {
		typed.options.WaitLimit = briefWait
	}
	before := w.records()
	var end ending
	killed := false
	writes := typed.die(w.t, c.cut, func(ctx context.Context, client *Client) error {
		defer client.Close()
		end.Outcome, end.failure = w.call(ctx, client, c)
		killed = ctx.Err() != nil
		return nil
	})
	w.awaitJobs()
	w.changed = w.changed || writes > 0
	w.verified = false
	refusal, refused := errors.AsType[diag.Findings](end.failure)
	switch {
	case killed:
		w.say("%v: killed %v", c, c.cut)
	case refused:
		w.say("%v: refused: %v", c, refusal)
		end.refusal, end.failure = refusal, nil
		if diff := cmp.Diff(before, w.records()); writes > 0 || diff != "" {
			w.t.Fatalf("the refusal came after %d writes:\n%s", writes, diff)
		}
		w.mustKeepWayBack(refusal)
	case end.failure != nil:
		w.say("%v: failed: %.300s", c, end.failure)
	default:
		w.say("%v: %d writes, complete: %t", c, writes, end.Complete)
		if end.Complete && c.restores() {
			w.etcdLost = false
		}
		w.verified = end.Changed && end.Complete && w.provesAll(c)
	}
	return end
}

// provesAll reports whether a command that is complete has left nothing for another.
func (w *world) provesAll(c invocation) bool {
	// Work on some nodes proves only those, and no other operation looks after a lost one.
	if c.nodes != "" || !w.joined(spare) || !w.joined(w.masters[len(w.masters)-1]) || w.hasOpen("maintenance") {
		return false
	}
	switch {
	case c.recovery == "":
		return !w.hasOpen("renewal") && !w.hasOpen("restore")
	case c.restores():
		return w.hasNothingOpenBut("restore")
	}
	return w.hasNothingOpenBut("renewal") && w.last.Healthy
}

func (w *world) hasNothingOpenBut(kind string) bool {
	return !slices.ContainsFunc(w.last.History, func(o Operation) bool { return o.State == "Partial" && o.Kind != kind })
}

func (w *world) hasOpen(kind string) bool {
	return w.last != nil && slices.ContainsFunc(w.last.History, func(o Operation) bool { return o.State == "Partial" && o.Kind == kind })
}

// mustKeepWayBack allows no order of events to hide what okdup's own upgrade stored.
func (w *world) mustKeepWayBack(refusal diag.Findings) {
	if w.installed != "3.9" || w.hasOldMaster() {
		return
	}
	for _, f := range refusal {
		if f.Severity == diag.Error && slices.Contains([]string{"rollback-snapshot", "rollback-origin", "way-back"}, f.Check) {
			w.t.Fatalf("the way back is lost: %v", f)
		}
	}
}

func (w *world) call(ctx context.Context, client *Client, c invocation) (*Outcome, error) {
	options := RunOptions{WaitTimeout: briefWait}
	if c.patient {
		options.WaitTimeout = patientWait
	}
	if c.nodes != "" {
		return client.Nodes(ctx, c.nodesOptions(options))
	}
	if c.discardWrites {
		options.Confirm = w.consent
	}
	switch words := strings.Fields(c.recovery); {
	case c.recovery == fromMember:
		return client.Restore(ctx, RestoreOptions{RunOptions: options, DiscardWrites: c.discardWrites})
	case c.restores():
		return client.Restore(ctx, RestoreOptions{RunOptions: options, Backup: words[1], DiscardWrites: c.discardWrites})
	case c.recovery != "":
		return client.Renew(ctx, RenewOptions{RunOptions: options, All: slices.Contains(words, "--all"), CA: slices.Contains(words, "--ca")})
	case !c.rollback:
		return client.Apply(ctx, nil, ApplyOptions{RunOptions: options})
	}
	return client.Rollback(ctx, RollbackOptions{RunOptions: options, To: c.to, DiscardWrites: c.discardWrites})
}

const fromMember = "restore --from-member"

func (c invocation) restores() bool { return strings.HasPrefix(c.recovery, "restore ") }

func (c invocation) nodesOptions(run RunOptions) NodesOptions {
	words := strings.Fields(c.nodes)
	options := NodesOptions{RunOptions: run, NodeWork: NodeWork{Command: words[0]}}
	for _, word := range words[1:] {
		switch word {
		case "--update":
			options.Update = true
		case "--reboot":
			options.Reboot = RebootAlways
		case "--reboot=if-needed":
			options.Reboot = RebootIfNeeded
		default:
			options.Hosts = append(options.Hosts, word)
		}
	}
	return options
}

// consent gives up the projects that the plan lists as lost, or all of them if it says that it cannot tell.
func (w *world) consent(plan *Plan) error {
	if plan.WayBack == nil || plan.WayBack.Loss == nil {
		return nil
	}
	loss := plan.WayBack.Loss
	w.projects = slices.DeleteFunc(w.projects, func(name string) bool {
		return loss.Unknown != "" || slices.ContainsFunc(loss.Objects, func(o LostObject) bool { return o.Kind == "Namespace" && o.Name == name })
	})
	return nil
}

// records is the state that only okdup changes here: each host's packages, and okdup's own folder.
func (w *world) records() map[string]string {
	state := w.State()
	maps.DeleteFunc(state, func(key, _ string) bool {
		return !strings.Contains(key, " package ") && !strings.Contains(key, " file "+hostStateDir+"/")
	})
	return state
}

// awaitJobs lets the long commands end that outlive a run which was killed.
func (w *world) awaitJobs() {
	w.eventually(func() error {
		for key, value := range w.State() {
			if strings.Contains(key, " unit okdup-") && strings.Contains(value, " activ") {
				return fmt.Errorf("%s is %s", key, value)
			}
		}
		return nil
	})
}

// eventually allows for what the cluster does by itself, such as a kubelet that is still starting.
func (w *world) eventually(look func() error) {
	w.t.Helper()
	deadline := time.Now().Add(patientWait)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := look()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatal(err)
		}
		time.Sleep(pause)
	}
}

// backUp expects a whole backup of a healthy cluster. Whatever is called whole must pass the check.
func (w *world) backUp() {
	before := w.records()
	client := w.open(w.t)
	defer client.Close()
	taken, err := client.Backup(w.t.Context(), BackupOptions{})
	whole := err == nil && taken.Whole
	w.say("okdup backup: whole: %t", whole)
	if w.last.Healthy && !whole {
		w.t.Fatalf("a healthy cluster got no whole backup: %+v, %v", taken, err)
	}
	if whole && !w.etcdLost {
		w.backups = append(w.backups, taken.Dir)
	}
	if whole {
		if checked, err := CheckBackup(taken.Dir); err != nil || !checked.Whole {
			w.t.Fatalf("the backup does not pass its check: %+v, %v", checked, err)
		}
	}
	if diff := cmp.Diff(before, w.records()); diff != "" {
		w.t.Fatalf("the backup has left something on the hosts:\n%s", diff)
	}
}

func (w *world) readStatus() *Status {
	client := w.open(w.t)
	defer client.Close()
	status, err := client.Status(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	w.last = status
	return status
}

// networkRules are broken by whoever deletes a Node, since its network pods go with it.
var networkRules = []audit.Rule{"network-restarted", "no-network"}

// mustHold has what is true after every event.
func (w *world) mustHold() {
	w.t.Helper()
	w.eventually(func() error { return w.disagreement(w.readStatus()) })
	for _, violation := range w.Violations() {
		switch {
		case violation.Rule == "left-undone" && w.last.Unfinished: // the rule is about an upgrade that claims to be over
		case violation.Rule == "left-undone" && !w.joined(violation.Host) && !settled(w.last): // status tells of the half-removed host
		case slices.Contains(networkRules, violation.Rule) && slices.Contains(w.deletedNodes, violation.Host):
		default:
			w.t.Fatalf("a violation: %v", violation)
		}
	}
	existing, answers := w.names("namespaces")
	for _, name := range w.projects {
		if answers && !w.etcdLost && !slices.Contains(existing, name) {
			w.t.Fatalf("%s is lost, and nobody agreed to that", name)
		}
	}
}

// disagreement compares a status with what the hosts themselves say.
func (w *world) disagreement(s *Status) error {
	nodes, answers := w.names("nodes")
	builds, serving := map[string]int{}, answers
	for _, host := range w.listed() {
		if !w.joined(host) {
			continue
		}
		builds[w.build(host)]++
		_, stopped := w.Exec(host, "systemctl is-active origin-node")
		serving = serving && stopped == 0 && slices.Contains(nodes, host)
	}
	strays := slices.DeleteFunc(nodes, func(name string) bool { return slices.Contains(w.listed(), name) })
	quiet := !s.Unfinished && s.Findings.Count(diag.Error)+s.Findings.Count(diag.Warning) == 0
	open := slices.ContainsFunc(s.History, func(o Operation) bool {
		// Work on nodes may be given up, or be overtaken.
		return o.State == "Partial" && slices.Contains([]string{"upgrade", "update", "rollout", "renewal"}, o.Kind)
	})
	switch {
	case !maps.Equal(builds, s.Builds):
		return fmt.Errorf("status has the builds %v, and the hosts have %v", s.Builds, builds)
	case s.Healthy && !s.Unfinished && w.etcdLost:
		return errors.New("status is content, and etcd's data is lost")
	case s.Healthy && !serving:
		return errors.New("status is healthy, but the API, a kubelet or a Node is missing")
	case answers && !slices.Equal(strays, s.UnmanagedNodes):
		return fmt.Errorf("status has the unmanaged Nodes %v, and the API has %v", s.UnmanagedNodes, strays)
	case quiet && len(builds) > 1:
		return fmt.Errorf("status says nothing of the builds %v", builds)
	case open && !s.Unfinished:
		return fmt.Errorf("status has nothing unfinished, and the history %+v", s.History)
	case s.Run != "":
		return fmt.Errorf("status has a run at work: %s", s.Run)
	case w.verified && !settled(s):
		return fmt.Errorf("the run was complete, and status has %+v and %+v", s.Conditions, []diag.Finding(s.Findings))
	}
	return nil
}

// settled allows a host that is bare or removed, but none that is half-way in or out.
func settled(s *Status) bool {
	return s.Healthy && !s.Unfinished && !slices.ContainsFunc(s.Findings, func(f diag.Finding) bool { return advisedNodes.MatchString(f.Fix) })
}
