package upgrade

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/loss"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// discard is what a rollback has told the operator of its restore's cost.
type discard struct {
	then etcd.Values
	own  loss.Own
	// listed has the mark of each write that was shown. It is nil if the present could not be read.
	listed map[string]bool
	// shown is nil if there is nothing to consent to.
	shown  *Loss
	folder loss.Folder
	// forgotten has the pods that the snapshot lacks, and expendable the workloads whose emptyDir data is given up.
	forgotten  []*kube.Pod
	expendable []string
}

func dataLoss(severity diag.Severity, message, fix string) diag.Finding {
	return diag.Finding{Check: "data-loss", Severity: severity, Message: message, Fix: fix, Firm: severity == diag.Error}
}

// idleConsent is for a rollback that leaves etcd alone.
func (r *rollback) idleConsent() diag.Findings {
	if !r.discardWrites {
		return nil
	}
	return diag.Findings{dataLoss(diag.Info, "etcd is not restored, so --discard-writes has no effect", "leave it out")}
}

// weighLoss compares the snapshot with the present, and refuses a loss that has no consent.
func (r *rollback) weighLoss(ctx context.Context, cluster *facts.Cluster, volumes []string) (diag.Findings, error) {
	// The present is gone once a member has been restored.
	if steps.Restored(cluster) > 0 {
		return nil, nil
	}
	then, err := etcd.ReadValues(r.restore.Copy)
	if err != nil {
		return nil, err
	}
	own, err := loss.OwnIn(cluster, r.restore.Cordoned)
	if err != nil {
		return nil, err
	}
	d := &r.discard
	*d = discard{then: then, own: own}
	d.folder.Dir = filepath.Join(r.options.backupDir(), cluster.Journal.Operation(), "discarded-"+time.Now().UTC().Format("20060102T150405.000Z"))
	age := duration.HumanDuration(max(0, time.Since(r.restore.Taken)))
	now, err := r.readPresent(ctx, cluster)
	if err != nil {
		return r.unknownLoss(cluster.Journal, &Loss{Age: age, Unknown: r.secrets.Redact(err.Error())}), nil
	}
	if d.forgotten, err = loss.ForgottenPods(then, now); err != nil {
		return nil, err
	}
	report := loss.Compare(then, now, own)
	findings := volumeLosses(volumes, now.Volumes())
	if report.Logins > 0 {
		findings = append(findings, dataLoss(diag.Info, "the restore ends "+counted(report.Logins, "login")+" since the snapshot", "those users log in again"))
	}
	answered := setOf(r.restore.Discards)
	r.restore.Discards = nil
	for _, w := range report.Writes {
		r.restore.Discards = append(r.restore.Discards, w.Mark())
	}
	d.listed = setOf(r.restore.Discards)
	if len(report.Writes) == 0 {
		return append(findings, dataLoss(diag.Info, "nothing that people wrote is lost: only the system and okdup have written since the snapshot", "none is needed")), nil
	}
	d.shown = &Loss{Age: age, Objects: lostObjects(report.Writes), SavedIn: d.folder.Dir}
	consented := r.discardWrites || len(beyond(answered, report.Writes)) == 0
	return slices.Concat(findings, d.describe(consented), unsavable(cluster, report.Writes)), nil
}

func (r *rollback) readPresent(ctx context.Context, cluster *facts.Cluster) (etcd.Values, error) {
	var failures []error
	for _, member := range cluster.HealthyMembers() {
		now, err := etcd.ReadLive(ctx, r.observer.EtcdAccess(member))
		if err == nil {
			return now, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", member.Name, err))
	}
	if failures == nil {
		return nil, errors.New("no etcd member is healthy")
	}
	return nil, errors.Join(failures...)
}

func (r *rollback) unknownLoss(log *journal.Journal, unknown *Loss) diag.Findings {
	// That run had its answer, and has stopped etcd itself.
	if begun := log.Rollback(); begun != nil && begun.Backup != nil && begun.Backup.Path == r.restore.Path {
		return nil
	}
	r.discard.shown = unknown
	message := "the rollback discards " + unknown.Headline() + ", and okdup cannot tell what that is: " + unknown.Unknown
	const kept = "no manifests can be saved; each member keeps its present data as member.before-rollback-TIME"
	if r.discardWrites {
		return diag.Findings{dataLoss(diag.Warning, message, kept)}
	}
	return diag.Findings{dataLoss(diag.Error, message, "bring etcd back, so that okdup can compare; or accept the loss with --discard-writes, for which "+kept)}
}

func (d *discard) describe(consented bool) diag.Findings {
	message := "the rollback discards " + d.shown.Headline() + ":\n" + strings.Join(d.shown.ByProject(), "\n")
	if consented {
		return diag.Findings{dataLoss(diag.Warning, message, "okdup first saves them; afterwards, take back what you need with: oc apply -f "+d.folder.Dir)}
	}
	return diag.Findings{dataLoss(diag.Error, message,
		"if only a worker fails, roll back just that one with --limit; or accept the loss with --discard-writes, and okdup first saves them as manifests beside the snapshot")}
}

func apiAnswers(cluster *facts.Cluster) bool {
	return slices.ContainsFunc(cluster.Masters(), func(h *facts.Host) bool { return h.ControlPlane.Version != "" && h.ControlPlane.APIErr == nil })
}

func unsavable(cluster *facts.Cluster, writes []loss.Write) diag.Findings {
	if apiAnswers(cluster) {
		return nil
	}
	writes = slices.DeleteFunc(slices.Clone(writes), func(w loss.Write) bool { return !w.NeedsAPI() })
	if len(writes) == 0 {
		return nil
	}
	return diag.Findings{dataLoss(diag.Warning, "no API answers, so these cannot be saved as manifests: "+byKind(lostObjects(writes)),
		"bring one master's API back first; otherwise only the snapshot of the present keeps them")}
}

func volumeLosses(then, now []string) (findings diag.Findings) {
	without := func(all, others []string) string {
		known := setOf(others)
		return strings.Join(slices.DeleteFunc(slices.Clone(all), func(name string) bool { return known[name] }), ", ")
	}
	if made := without(now, then); made != "" {
		findings = append(findings, dataLoss(diag.Warning, "the cluster will forget these volumes, which were made since: "+made, "their data stays on the storage; apply their manifests afterwards"))
	}
	if deleted := without(then, now); deleted != "" {
		findings = append(findings, dataLoss(diag.Warning, "these volumes were deleted since, and will be back although their storage may be gone: "+deleted, "delete them and their claims again afterwards"))
	}
	return findings
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// beyond lists the writes that a consent does not cover.
func beyond(marks map[string]bool, writes []loss.Write) []loss.Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w loss.Write) bool { return marks[w.Mark()] })
}

// saveDiscarded compares again, refuses what was not listed, and saves the rest as it is now.
func (r *rollback) saveDiscarded(ctx context.Context) error {
	d := &r.discard
	if d.listed == nil {
		return nil
	}
	refuse := func(message, fix string) error {
		return r.conclude(nil, diag.Findings{dataLoss(diag.Error, message, fix)})
	}
	now, err := r.readPresent(ctx, r.cluster)
	if err != nil {
		return refuse("etcd no longer tells what would be lost: "+err.Error(), "run the rollback again")
	}
	writes := loss.Compare(d.then, now, d.own).Writes
	if late := (&Loss{Objects: lostObjects(beyond(d.listed, writes))}); len(late.Objects) > 0 {
		return refuse("more was written after the loss was listed, so nothing has been stopped:\n"+strings.Join(late.ByProject(), "\n"),
			"keep people and pipelines from writing, and run the rollback again with --discard-writes")
	}
	if err := r.spareLateData(ctx, now); err != nil || d.shown == nil {
		return err
	}
	var api *kube.Client
	if apiAnswers(r.cluster) {
		api = r.observer.API
	}
	if err := d.folder.Save(ctx, writes, api); err != nil {
		return refuse("what would be lost cannot be saved in "+d.folder.Dir+": "+err.Error(), "mend that, or choose another folder with --backup-dir")
	}
	return nil
}

// afterLastLook holds the first change back until the loss has been weighed once more: the snapshot and its copies take a while.
func (r *rollback) afterLastLook(changing func(context.Context, string) error) func(context.Context, string) error {
	var once sync.Once
	var err error
	return func(ctx context.Context, host string) error {
		once.Do(func() {
			if err = r.saveDiscarded(ctx); err == nil && r.discard.listed != nil && r.discard.shown != nil {
				r.emit(diag.Event{Type: diag.Notice, Message: "what is discarded is saved in " + r.discard.folder.Dir})
			}
		})
		if err != nil {
			return err
		}
		return changing(ctx, host)
	}
}
