// Package restore does all that comes before etcd is restored: it finds the snapshot, reports what people would lose,
// refuses any loss beyond the operator's consent, and saves the objects that are discarded.
package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/loss"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Review is what a run has told the operator of a restore's cost.
type Review struct {
	Observer *observe.Observer
	Restore  *steps.Restore
	// Backups is the operation's folder. It gets a copy of the snapshot, and the manifests of what is discarded.
	Backups *backup.Folder
	// Command is rollback or restore.
	Command string
	// Consent is --discard-writes.
	Consent bool

	// Loss is nil if there is nothing to consent to.
	Loss *Loss
	// Expendable lists the workloads whose emptyDir data is given up.
	Expendable []string

	then etcd.Values
	own  loss.Own
	// listed has the mark of each write that was shown. It is nil if the present could not be read.
	listed map[string]bool
	folder loss.Folder
	// forgotten has the pods that the snapshot lacks.
	forgotten []*kube.Pod
	// reconciledSCCs has the digests of the SCCs that this run found reconciled. They go into the journal, since a later run may have no API.
	reconciledSCCs []string
	// files is the present as it was last read while etcd was down.
	files etcdFiles
	// resumedAt is when the restore began, if this run goes on with it while etcd is down.
	resumedAt time.Time
}

// Assess obtains the snapshot, compares it with the present, and refuses a loss that has no consent.
// ready is false if the snapshot cannot be used.
func (r *Review) Assess(ctx context.Context, v *target.View) (findings diag.Findings, ready bool) {
	if len(steps.Unrestored(v.Cluster)) == 0 {
		return nil, true
	}
	refuse := func(message, fix string) (diag.Findings, bool) {
		return diag.Findings{{Check: "rollback-snapshot", Severity: diag.Error, Message: message, Fix: fix, Blocking: true}}, false
	}
	volumes, err := r.obtain(ctx, v.Cluster)
	if err != nil {
		return refuse("there is no intact copy of "+r.Restore.Path+":\n"+err.Error(), "put one into the backup folder, or name another with --snapshot")
	}
	findings, err = r.weighLoss(ctx, v, volumes)
	if err != nil {
		return refuse(r.Restore.Path+" cannot be compared with the present: "+err.Error(), "name another with --snapshot")
	}
	return findings, true
}

// IdleConsent is the finding for a run that has --discard-writes, but does not restore etcd.
func IdleConsent() diag.Finding {
	return DataLoss(diag.Info, "etcd is not restored, so --discard-writes has no effect", "leave it out")
}

// Removal is the pods that the restore deletes.
func (r *Review) Removal(ctx context.Context, cluster *facts.Cluster) checks.Removal {
	removal := checks.Removal{Forgotten: r.forgotten}
	if r.Loss != nil && r.Loss.Unknown != "" {
		removal.Strays = r.Observer.StrayVolumes(ctx, cluster, loss.BoundPods(r.then))
	}
	return removal
}

// SavedIn is the folder that has the manifests of what is discarded, or empty.
func (r *Review) SavedIn() string {
	if r.listed == nil || r.Loss == nil {
		return ""
	}
	return r.folder.Dir
}

// Notes returns the journal entry that begins the restore, or that adds this run's consent to an earlier run's.
// A resumed run then needs no new consent.
func (r *Review) Notes(cluster *facts.Cluster) []journal.Entry {
	// Add no entry once a member is restored: its time goes into the new cluster id, which all members must share.
	if steps.Restored(cluster) > 0 {
		return nil
	}
	snapshot := r.Restore.Backup
	answered := setOf(slices.Concat(snapshot.Discards, r.reconciledSCCs))
	if begun := r.begun(cluster.Journal); begun != nil {
		before := setOf(begun.Backup.Discards)
		maps.Copy(answered, before)
		if len(answered) == len(before) {
			return nil
		}
	}
	snapshot.Discards = slices.Sorted(maps.Keys(answered))
	return []journal.Entry{{Event: journal.RollbackBegun, Backup: &snapshot}}
}

// DataLoss is a finding that only --discard-writes passes.
func DataLoss(severity diag.Severity, message, fix string) diag.Finding {
	return diag.Finding{Check: "data-loss", Severity: severity, Message: message, Fix: fix, Blocking: severity == diag.Error}
}

// weighLoss compares the snapshot with the present, and refuses a loss that has no consent.
func (r *Review) weighLoss(ctx context.Context, v *target.View, volumes []string) (diag.Findings, error) {
	cluster := v.Cluster
	then, err := etcd.ReadValues(r.Restore.Copy)
	if err != nil {
		return nil, err
	}
	own, err := loss.OwnIn(v, r.Restore.Cordoned)
	if err != nil {
		return nil, err
	}
	r.then = then
	r.own = own
	r.folder.Dir = filepath.Join(r.Backups.Dir, "discarded-"+time.Now().UTC().Format("20060102T150405.000Z"))
	age := duration.HumanDuration(max(0, time.Since(r.Restore.Taken)))
	begun := r.begun(cluster.Journal)
	var answered map[string]bool
	if begun != nil {
		answered = setOf(begun.Backup.Discards)
		maps.Copy(r.own.Reconciled, answered)
	}
	r.Restore.Discards = nil
	now, err := r.readPresent(ctx, cluster)
	if err != nil {
		// No new consent is needed if an earlier run had it for these very databases, or has begun to move them aside.
		if begun != nil && (answered[r.files.mark] || steps.RestoreBegun(cluster.Journal)) && len(serving(cluster)) == 0 {
			return nil, nil
		}
		return r.unknownLoss(&Loss{Age: age, Unknown: r.Observer.Secrets.Redact(err.Error())}), nil
	}
	if r.forgotten, err = loss.ForgottenPods(then, now); err != nil {
		return nil, err
	}
	report := r.compare(ctx, cluster, now)
	if begun != nil && len(serving(cluster)) == 0 {
		// The earlier run had consent for the pods that existed then.
		r.resumedAt = begun.Time
		r.forgotten = slices.DeleteFunc(r.forgotten, r.predatesRollback)
		// It has also saved what it listed, while an API could still give the manifests.
		if len(unconsented(answered, report.Writes)) == 0 {
			return nil, nil
		}
	}
	findings := volumeLosses(volumes, now.Volumes())
	if report.Logins > 0 {
		message := "the restore ends " + counted(report.Logins, "login") + " since the snapshot"
		findings = append(findings, DataLoss(diag.Info, message, "those users log in again"))
	}
	if slices.ContainsFunc(report.Writes, func(w loss.Write) bool { return w.Kind == loss.AccessToken }) {
		findings = append(findings, DataLoss(diag.Warning, "tokens that were revoked since, as by a logout, will be valid again",
			"afterwards, find those users' tokens with 'oc get oauthaccesstokens', and delete them again"))
	}
	for _, w := range report.Writes {
		r.Restore.Discards = append(r.Restore.Discards, w.Mark())
	}
	r.listed = setOf(r.Restore.Discards)
	if len(report.Writes) == 0 && r.Restore.FromMember {
		return findings, nil
	}
	if len(report.Writes) == 0 {
		const message = "nothing that people wrote is lost: only the system and okdup have written since the snapshot"
		return append(findings, DataLoss(diag.Info, message, "none is needed")), nil
	}
	r.Loss = &Loss{Age: age, Objects: lostObjects(report.Writes), SavedIn: r.folder.Dir}
	consented := r.Consent || len(unconsented(answered, report.Writes)) == 0
	return slices.Concat(findings, r.describe(consented), unsavable(cluster, report.Writes)), nil
}

// begun is the entry of an earlier run that set out to restore the same snapshot, or nil.
func (r *Review) begun(log journal.State) *journal.Entry {
	if begun := log.Rollback(); begun != nil && begun.Backup != nil && begun.Backup.Path == r.Restore.Path {
		return begun
	}
	return nil
}

func (r *Review) predatesRollback(pod *kube.Pod) bool {
	created, err := time.Parse(time.RFC3339, pod.Metadata.CreationTimestamp)
	return err == nil && !created.After(r.resumedAt)
}

// compare finds the writes since the snapshot. It asks the first master's oc about changed SCCs, since only that knows their defaults.
func (r *Review) compare(ctx context.Context, cluster *facts.Cluster, now etcd.Values) loss.Report {
	report := loss.Compare(r.then, now, r.own)
	changed := slices.DeleteFunc(slices.Clone(report.Writes), func(w loss.Write) bool { return w.Kind != loss.Constraints })
	if len(changed) == 0 || !steps.ReconciledSCCs(cluster.Journal) || !apiAnswers(cluster) {
		return report
	}
	sccs := r.Observer.CompareSCCs(ctx, cluster)
	for _, w := range changed {
		if sccs.Err == nil && !slices.Contains(sccs.Differing, w.Name) {
			r.own.Reconciled[w.Digest()] = true
			r.reconciledSCCs = append(r.reconciledSCCs, w.Digest())
		}
	}
	return loss.Compare(r.then, now, r.own)
}

// serving lists the healthy members that are not yet restored. After a reboot they can form a quorum, even though another has been.
func serving(cluster *facts.Cluster) []*facts.Host {
	return slices.DeleteFunc(steps.Unrestored(cluster), (*facts.Host).EtcdDown)
}

func (r *Review) readPresent(ctx context.Context, cluster *facts.Cluster) (etcd.Values, error) {
	if len(serving(cluster)) == 0 {
		files := r.readFiles(ctx, cluster)
		r.files = files
		if files.err != nil {
			return nil, fmt.Errorf("no etcd member is healthy, and %w", files.err)
		}
		return files.values, nil
	}
	var failures []error
	for _, member := range serving(cluster) {
		now, err := etcd.ReadLive(ctx, r.Observer.EtcdAccess(member))
		if err == nil {
			return now, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", member.Name, err))
	}
	return nil, errors.Join(failures...)
}

func (r *Review) unknownLoss(unknown *Loss) diag.Findings {
	// The consent lasts for as long as the databases stay as they are.
	if mark := r.files.mark; mark != "" {
		r.Restore.Discards = []string{mark}
	}
	r.Loss = unknown
	message := "the " + r.Command + " discards " + unknown.Headline() + ", and okdup cannot tell what that is: " + unknown.Unknown
	kept := "no manifests can be saved; each member keeps its present data as member.before-" + r.Command + "-TIME"
	if r.Consent {
		return diag.Findings{DataLoss(diag.Warning, message, kept)}
	}
	return diag.Findings{DataLoss(diag.Error, message,
		"bring etcd back, so that okdup can compare; or accept the loss with --discard-writes, for which "+kept)}
}

func (r *Review) describe(consented bool) diag.Findings {
	message := "the " + r.Command + " discards " + r.Loss.Headline() + ":\n" + strings.Join(r.Loss.ByProject(), "\n")
	if consented {
		return diag.Findings{DataLoss(diag.Warning, message,
			"okdup first saves them; afterwards, take back what you need with: oc apply -f "+r.folder.Dir)}
	}
	fix := "accept the loss with --discard-writes, and okdup first saves them as manifests"
	if r.Command == "rollback" {
		fix = "if only a worker fails, roll back just that one with --limit; or " + fix + " beside the snapshot"
	}
	return diag.Findings{DataLoss(diag.Error, message, fix)}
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
	return diag.Findings{DataLoss(diag.Warning, "no API answers, so these cannot be saved as manifests: "+byKind(lostObjects(writes)),
		"bring one master's API back first; otherwise only the snapshot of the present keeps them")}
}

func volumeLosses(then, now []string) (findings diag.Findings) {
	without := func(all, others []string) string {
		known := setOf(others)
		return strings.Join(slices.DeleteFunc(slices.Clone(all), func(name string) bool { return known[name] }), ", ")
	}
	if made := without(now, then); made != "" {
		findings = append(findings, DataLoss(diag.Warning, "the cluster will forget these volumes, which were made since: "+made,
			"their data stays on the storage; apply their manifests afterwards"))
	}
	if deleted := without(then, now); deleted != "" {
		message := "these volumes were deleted since, and will be back although their storage may be gone: " + deleted
		findings = append(findings, DataLoss(diag.Warning, message, "delete them and their claims again afterwards"))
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

// unconsented lists the writes whose mark is not among those consented to.
func unconsented(marks map[string]bool, writes []loss.Write) []loss.Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w loss.Write) bool { return marks[w.Mark()] })
}

// SaveDiscarded compares again, refuses what was not listed, and saves the rest as it is now.
func (r *Review) SaveDiscarded(ctx context.Context, cluster *facts.Cluster) error {
	if r.listed == nil {
		return nil
	}
	refuse := func(message, fix string) error {
		return diag.Findings{DataLoss(diag.Error, message, fix)}
	}
	now, err := r.readPresent(ctx, cluster)
	if err != nil {
		return refuse("etcd no longer tells what would be lost: "+err.Error(), "run the "+r.Command+" again")
	}
	writes := r.compare(ctx, cluster, now).Writes
	late := &Loss{Objects: lostObjects(unconsented(r.listed, writes))}
	if len(late.Objects) > 0 {
		return refuse("more was written after the loss was listed, so nothing has been stopped:\n"+strings.Join(late.ByProject(), "\n"),
			"keep people and pipelines from writing, and run the "+r.Command+" again with --discard-writes")
	}
	if r.resumedAt.IsZero() {
		err = r.spareLateData(ctx, cluster, now)
	}
	if err != nil || r.Loss == nil {
		return err
	}
	var api *kube.Client
	if apiAnswers(cluster) {
		api = r.Observer.API
	}
	if err := r.folder.Save(ctx, writes, api); err != nil {
		return refuse("what would be lost cannot be saved in "+r.folder.Dir+": "+err.Error(), "mend that, or choose another folder with --backup-dir")
	}
	return nil
}

// spareLateData refuses a restore that would delete emptyDir data which its plan did not list.
func (r *Review) spareLateData(ctx context.Context, cluster *facts.Cluster, now etcd.Values) error {
	pods, err := loss.ForgottenPods(r.then, now)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *kube.Pod) bool { return slices.Contains(r.Expendable, pod.Workload().String()) })
	filled, _ := r.Observer.WithData(ctx, cluster, pods) // what a host does not show counts as data
	if len(filled) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	return diag.Findings{{
		Check: checks.EmptyDir, Severity: diag.Error, Blocking: true,
		Message: "these workloads have got emptyDir data since the question was put, so nothing has been stopped: " +
			strings.Join(checks.WorkloadsOf(filled), ", "),
		Fix: "move the data to a persistent volume, or run the " + r.Command + " again with --delete-emptydir-data",
	}}
}
