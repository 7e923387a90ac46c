package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	// proofs has the digests of the SCCs that this run found reconciled. A later run may have no API to ask.
	proofs []string
	// files is the present as it was last read while etcd was down.
	files etcdFiles
	// resumedAt is when the rollback began, if this run goes on with it while etcd is down.
	resumedAt time.Time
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
	begun := r.begun(cluster.Journal)
	var answered map[string]bool
	if begun != nil {
		answered = setOf(begun.Backup.Discards)
		maps.Copy(d.own.Reconciled, answered)
	}
	r.restore.Discards = nil
	now, err := r.readPresent(ctx, cluster)
	if err != nil {
		// The restore moves the databases aside.
		if begun != nil && (answered[d.files.mark] || steps.RestoreBegun(cluster.Journal)) && len(serving(cluster)) == 0 {
			return nil, nil
		}
		return r.unknownLoss(&Loss{Age: age, Unknown: r.secrets.Redact(err.Error())}), nil
	}
	if d.forgotten, err = loss.ForgottenPods(then, now); err != nil {
		return nil, err
	}
	report := r.compare(ctx, cluster, now)
	if begun != nil && len(serving(cluster)) == 0 {
		// That run had its answer for the pods that there were.
		d.resumedAt = begun.Time
		d.forgotten = slices.DeleteFunc(d.forgotten, d.predatesRollback)
		// It has also saved what it listed, while an API could still give the manifests.
		if len(beyond(answered, report.Writes)) == 0 {
			return nil, nil
		}
	}
	findings := volumeLosses(volumes, now.Volumes())
	if report.Logins > 0 {
		findings = append(findings, dataLoss(diag.Info, "the restore ends "+counted(report.Logins, "login")+" since the snapshot", "those users log in again"))
	}
	if slices.ContainsFunc(report.Writes, func(w loss.Write) bool { return w.Kind == loss.AccessToken }) {
		findings = append(findings, dataLoss(diag.Warning, "tokens that were revoked since, as by a logout, will be valid again",
			"afterwards, find those users' tokens with 'oc get oauthaccesstokens', and delete them again"))
	}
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

// begun is the entry of an earlier run that set out to restore the same snapshot, or nil.
func (r *rollback) begun(log *journal.Journal) *journal.Entry {
	if begun := log.Rollback(); begun != nil && begun.Backup != nil && begun.Backup.Path == r.restore.Path {
		return begun
	}
	return nil
}

func (d *discard) predatesRollback(pod *kube.Pod) bool {
	created, err := time.Parse(time.RFC3339, pod.Metadata.CreationTimestamp)
	return err == nil && !created.After(d.resumedAt)
}

// compare asks the first master's client about changed SCCs, since only that knows what the upgrade has reset them to.
func (r *rollback) compare(ctx context.Context, cluster *facts.Cluster, now etcd.Values) loss.Report {
	d := &r.discard
	report := loss.Compare(d.then, now, d.own)
	changed := slices.DeleteFunc(slices.Clone(report.Writes), func(w loss.Write) bool { return w.Kind != loss.Constraints })
	if len(changed) == 0 || !steps.ReconciledSCCs(cluster.Journal) || !apiAnswers(cluster) {
		return report
	}
	sccs := r.observer.SCCsNow(ctx, cluster)
	for _, w := range changed {
		if sccs.Err == nil && !slices.Contains(sccs.Differing, w.Name) {
			d.own.Reconciled[w.Digest()] = true
			d.proofs = append(d.proofs, w.Digest())
		}
	}
	return loss.Compare(d.then, now, d.own)
}

// serving lists the healthy members that have the present data. A reboot can give them a quorum after another has been restored.
func serving(cluster *facts.Cluster) []*facts.Host {
	return slices.DeleteFunc(steps.Unrestored(cluster), (*facts.Host).EtcdDown)
}

func (r *rollback) readPresent(ctx context.Context, cluster *facts.Cluster) (etcd.Values, error) {
	if len(serving(cluster)) == 0 {
		files := r.readFiles(ctx, cluster)
		r.discard.files = files
		if files.err != nil {
			return nil, fmt.Errorf("no etcd member is healthy, and %w", files.err)
		}
		return files.values, nil
	}
	var failures []error
	for _, member := range serving(cluster) {
		now, err := etcd.ReadLive(ctx, r.observer.EtcdAccess(member))
		if err == nil {
			return now, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", member.Name, err))
	}
	return nil, errors.Join(failures...)
}

func (r *rollback) unknownLoss(unknown *Loss) diag.Findings {
	// The consent lasts for as long as the databases stay as they are.
	if mark := r.discard.files.mark; mark != "" {
		r.restore.Discards = []string{mark}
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
	writes := r.compare(ctx, r.cluster, now).Writes
	if late := (&Loss{Objects: lostObjects(beyond(d.listed, writes))}); len(late.Objects) > 0 {
		return refuse("more was written after the loss was listed, so nothing has been stopped:\n"+strings.Join(late.ByProject(), "\n"),
			"keep people and pipelines from writing, and run the rollback again with --discard-writes")
	}
	if d.resumedAt.IsZero() {
		err = r.spareLateData(ctx, now)
	}
	if err != nil || d.shown == nil {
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

// recordAnswer keeps in the journal what this run's consent adds to an earlier one's, so that the next needs none.
func (r *rollback) recordAnswer(ctx context.Context) error {
	// The entry's time is in the id of the restored cluster, which all members must share.
	if r.restore == nil || steps.Restored(r.cluster) > 0 {
		return nil
	}
	r.restore.Discards = append(r.restore.Discards, r.discard.proofs...)
	log := r.cluster.Journal
	begun := r.begun(log)
	if begun == nil {
		return nil
	}
	answered := setOf(begun.Backup.Discards)
	if !slices.ContainsFunc(r.restore.Discards, func(mark string) bool { return !answered[mark] }) {
		return nil
	}
	maps.Copy(answered, setOf(r.restore.Discards))
	r.restore.Discards = slices.Sorted(maps.Keys(answered))
	return log.Record(ctx, journal.Entry{Event: journal.RollbackBegun, Backup: &r.restore.Backup})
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
			if err == nil {
				err = r.recordAnswer(ctx)
			}
		})
		if err != nil {
			return err
		}
		return changing(ctx, host)
	}
}
