package upgrade

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

const (
	oldRepository = "/etc/yum.repos.d/CentOS-OpenShift-Origin39.repo"
	storedFolder  = "/var/lib/okdup/upgrade-*/packages"
	// lastRepository enables 3.11 beside the others.
	lastRepository = "sed s/origin39/origin311/ " + oldRepository + " >/etc/yum.repos.d/last.repo"
	// newRepository is what an administrator adds who installs 3.10 by hand.
	newRepository = "sed s/origin39/origin310/ " + oldRepository + " >/etc/yum.repos.d/CentOS-OpenShift-Origin310.repo"
)

func rehearseWithYum(t *testing.T, faults ...string) *rehearsal {
	t.Helper()
	if testing.Short() {
		t.Skip("it adds no concurrency to the upgrade's")
	}
	t.Parallel()
	return rehearse(t, "one-master.ini", faults...)
}

func (r *rehearsal) prepare(t *testing.T) error {
	t.Helper()
	_, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{Phase: "prepare"})
	return err
}

func (r *rehearsal) mustPrepare(t *testing.T) {
	t.Helper()
	if err := r.prepare(t); err != nil {
		t.Fatal(err)
	}
}

func mustFind(t *testing.T, findings diag.Findings, severity diag.Severity, check, text string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f diag.Finding) bool {
		return f.Severity == severity && f.Check == check && strings.Contains(f.Message, text)
	}) {
		t.Errorf("no %s of %s says %q among:\n%+v", severity, check, text, findings)
	}
}

func mustFailWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a failure with %q", err, text)
	}
}

func TestTheVersionAskedForIsInstalled(t *testing.T) {
	depth.Slow(t)
	r := rehearseWithYum(t)
	for _, host := range []string{"m1.test", "n1.test"} {
		r.must(t, host, lastRepository)
	}
	r.mustApply(t)
	for _, host := range []string{"m1.test", "n1.test"} {
		r.must(t, host, "rpm -q origin{,-node,-clients,-hyperkube}-3.10.0")
	}
}

func TestAnUpdateGoesNoFurtherThanItsBuild(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the upgrade's")
	}
	t.Parallel()
	r := updatable(t, "one-master.ini", "ansible")
	r.must(t, "n1.test", `yum -q -y --disableexcludes=main install origin-master-3.10.0
		cd /etc/yum.repos.d; sed s/origin310/origin311/ CentOS-OpenShift-Origin310.repo >last.repo`)
	r.mustApply(t)
	r.must(t, "n1.test", "rpm -q origin{,-node,-master}-3.10.1")
}

func TestAnotherVersionThanWasAskedForIsRefused(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", lastRepository+"; yum -q -y update origin-excluder")
	mustFind(t, r.plan(t).Findings, diag.Error, "package-version", "origin-excluder-3.11.0")
}

// Each setting alone would stop the upgrade or its rollback. The rollback also has to erase origin-hyperkube
// before it installs 3.9's origin, which has the same file.
func TestYumConfChangesNoResult(t *testing.T) {
	depth.Slow(t)
	r := rehearseWithYum(t)
	r.must(t, "n1.test", `printf '%s\n' clean_requirements_on_remove=1 remove_leaf_only=1 assumeno=1 tsflags=test debuglevel=0 >>/etc/yum.conf`)
	r.must(t, "n2.test", `mv /etc/yum.repos.d /etc/site.repos.d; mkdir /etc/yum.repos.d; printf 'reposdir=/etc/none,\n  /etc/site.repos.d\n' >>/etc/yum.conf`)
	before := r.lasting()
	r.mustApply(t)
	r.must(t, "n1.test", "rpm -q git bind-utils && ! rpm -q openvswitch && ! ls /tmp/yum_save_tx*")
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.mustBeAsBefore(t, before)
}

func TestSkipBrokenHidesNoMissingDependency(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", "rpm -e --nodeps socat; echo exclude=socat >>/etc/yum.repos.d/CentOS-Base.repo; echo skip_broken=1 >>/etc/yum.conf")
	mustFind(t, r.plan(t).Findings, diag.Error, "package-availability", "Requires: socat")
}

func TestAPlanLeavesTheHostsCacheAlone(t *testing.T) {
	r := rehearseWithYum(t, "retired-mirror@n1.test")
	r.options.RepoURL = "http://mirror.test/okd/"
	r.plan(t)
	r.must(t, "n1.test", "! test -e /var/cache/yum")
	r.mustPrepare(t)
	r.must(t, "n1.test", "grep -x baseurl=http://mirror.test/okd/ /etc/yum.repos.d/CentOS-OpenShift-Origin310.repo")
}

func TestNoCacheAnswersForADeadRepository(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", "yum -q makecache")
	r.plan(t)
	r.must(t, "n1.test", "sed -i s/mirror.centos.org/gone.invalid/ "+oldRepository)
	mustFind(t, r.plan(t).Findings, diag.Error, "repositories", "centos-openshift-origin39")
}

func TestARepositoryFileMayLackItsSection(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", "echo '# moved' >/etc/yum.repos.d/CentOS-OpenShift-Origin310.repo")
	r.options.RepoURL = "http://mirror.test/okd/"
	if err := r.plan(t).Findings.Err(); err != nil {
		t.Error(err)
	}
}

func TestPrepareTestsSignaturesAndTransactions(t *testing.T) {
	r := rehearseWithYum(t)
	// The excluders would meet a missing key first.
	r.must(t, "n1.test", newRepository+`; yum -q -y update 'origin*excluder'; sed -i /gpgkey/d /etc/yum.repos.d/*310.repo`)
	mustFailWith(t, r.prepare(t), "public key for")
	r.must(t, "n1.test", newRepository+"; echo protected_packages=openvswitch >>/etc/yum.conf")
	mustFailWith(t, r.prepare(t), "which is protected")
	r.must(t, "n1.test", "rpm -q origin-node-3.9.0 openvswitch")
}

func TestStoredPackagesAreReal(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", "sed -i 's|http://mirror.centos.org|file:///srv|' "+oldRepository)
	const real = "cd " + storedFolder + " && rpm -K *.rpm && test -s origin-node-3.9.0-1.el7.x86_64.rpm"
	r.mustPrepare(t)
	r.must(t, "n1.test", real)

	// An earlier okdup left such a file in the package's place.
	const emptied = "cd " + storedFolder + " && mv origin-node-3.9.0-1.el7.x86_64.rpm /root/node.rpm && : >'origin-node-3.9.0-1.el7.*.rpm'"
	r.must(t, "n1.test", emptied)
	r.mustApply(t)
	r.must(t, "n1.test", real)

	r.must(t, "n1.test", emptied)
	findings, _ := errors.AsType[diag.Findings](rollBackAll(t.Context(), r.open(t)))
	mustFind(t, findings, diag.Error, "rollback-packages", "origin-node-3.9.0")
	r.must(t, "n1.test", "cp /root/node.rpm "+storedFolder)
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.must(t, "n1.test", "rpm -q origin-node-3.9.0")
}

func TestARollbackTriesItsPackagesFirst(t *testing.T) {
	r := rehearseWithYum(t)
	r.mustApply(t)
	r.must(t, "n1.test", "rpm -e git")
	findings, _ := errors.AsType[diag.Findings](rollBackAll(t.Context(), r.open(t)))
	mustFind(t, findings, diag.Error, "rollback-transaction", "git is needed by origin-clients-3.9.0")
	r.must(t, "m1.test", "oc get nodes && rpm -q origin-node-3.10.0")

	// The other worker can go back, and could again after its next upgrade.
	r.options.Limit = "n2.test"
	if _, err := r.open(t).Rollback(t.Context(), RollbackOptions{}); err != nil {
		t.Fatal(err)
	}
	r.options.Limit = ""
	if findings := r.plan(t).Findings; reports(findings, "way-back") {
		t.Errorf("the way back is open, but: %v", findings)
	}
}

func TestALostWayBackIsReported(t *testing.T) {
	r := rehearseWithYum(t)
	r.must(t, "n1.test", newRepository+"; yum -q -y --disableexcludes=all update origin-node")
	mustFind(t, r.plan(t).Findings, diag.Error, "way-back", "n1.test")

	r.options.SkipChecks = []string{"way-back"}
	r.mustPrepare(t)
	r.options.SkipChecks = nil
	resumed := r.plan(t).Findings
	mustFind(t, resumed, diag.Warning, "way-back", "n1.test")
	if err := resumed.Err(); err != nil {
		t.Errorf("the run cannot be resumed: %v", err)
	}
}

func TestPackagesUpdatedByHandAfterPrepareGoBack(t *testing.T) {
	r := rehearseWithYum(t)
	r.mustPrepare(t)
	r.must(t, "n1.test", "yum -q -y --disableexcludes=all update origin-node")
	if findings := r.plan(t).Findings; reports(findings, "way-back") {
		t.Errorf("the way back is open, but: %v", findings)
	}
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.must(t, "n1.test", "rpm -q origin-3.9.0 && ! rpm -q origin-hyperkube")
}
