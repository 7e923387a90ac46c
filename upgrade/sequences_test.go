package upgrade

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/depth"
)

var (
	sequenceCount = flag.Int("sequences", 8, "how many sequences of events to draw")
	firstSequence = flag.Int("first-sequence", 1, "the number of the first, which is also its seed")
	threeMasters  = flag.Bool("three-masters", false, "give the sequences three masters, so that one, or etcd's quorum, can be lost")
)

// longestSequence keeps a sequence cheap, and a failure short enough to read without shrinking.
const longestSequence = 7

// TestSequences draws what an operator and an administrator might do, in any order. world_test.go has what
// must hold after each event, and advice_test.go the way to a healthy cluster at the end.
//
// Each sequence is a subtest with a seed of its own, so that it frees its lab and can be run alone:
//
//	OKDUP_TEST_ALL=1 go test ./upgrade -run TestSequences -sequences 1 -first-sequence 17 -v
func TestSequences(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a lab for each sequence")
	}
	// Not t.Parallel: the testing package would keep each sequence's lab in memory until the last had ended.
	cases := map[string]func(*testing.T){}
	var numbers []int
	for i := range *sequenceCount {
		numbers = append(numbers, *firstSequence+i)
	}
	if *firstSequence == 1 {
		// In this one, the certificates end during a worker's turn in the upgrade.
		numbers = append(numbers, 66)
	}
	for _, number := range numbers {
		cases[fmt.Sprint(number)] = func(t *testing.T) {
			rapid.MakeFuzz(func(draws *rapid.T) { runSequence(t, draws) })(t, entropy(number))
		}
	}
	runTogether(t, cases)
}

// entropy is far more than a sequence draws.
func entropy(number int) []byte {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(number))
	content := make([]byte, 1<<17)
	_, _ = rand.NewChaCha8(seed).Read(content) // it cannot fail
	return content
}

func runSequence(t *testing.T, draws *rapid.T) {
	installed := rapid.SampledFrom([]string{"3.9", "3.10"}).Draw(draws, "installed")
	masters, faults := []string{"m1.test"}, []string(nil)
	if installed == "3.10" && rapid.Bool().Draw(draws, "a machine is lost") {
		faults = []string{"host-lost@" + spare}
	}
	if *threeMasters {
		masters = append(masters, "m2.test", "m3.test")
	}
	if *threeMasters && installed == "3.10" && rapid.Bool().Draw(draws, "a master is lost") {
		faults = append(faults, "master-lost@m3.test")
	}
	w := newWorld(t, installed, masters, faults...)
	// Nothing else is of interest until the upgrade has begun.
	if w.hasOldMaster() {
		limit := rapid.SampledFrom([]string{"", "", "masters", "all:!" + spare}).Draw(draws, "limit")
		w.run(invocation{limit: limit, cut: drawCut(draws, writesOfUpgrade)})
	}
	events := map[string]func(*rapid.T){
		"apply":         w.drawApply,
		"apply again":   w.drawApply,
		"update":        w.drawUpdate,
		"upgrade":       w.drawUpgrade,
		"rollout":       w.drawRollout,
		"rollback":      w.drawRollback,
		"rollback more": w.drawRollback,
		"backup":        func(*rapid.T) { w.backUp() },
		"follow advice": w.drawAdvice,
		"inventory":     w.drawInventoryEdit,
		"delete a Node": w.drawNodeDeletion,
		"uncordon":      w.drawUncordon,
		"new project":   w.drawProject,
		"retire a host": w.drawRetirement,
		"nodes":         w.drawNodeWork,
		"nodes again":   w.drawNodeWork,
		"patch night":   w.drawMaintenance,
		"renew":         w.drawRenewal,
		"renew again":   w.drawRenewal,
		"restore":       w.drawRestore,
		"restore again": w.drawRestore,
		"years pass":    w.drawExpiry,
		"lose data":     w.drawDataLoss,
		"lose more":     w.drawDataLoss,
		"rebuild":       w.drawRebuilding,
	}
	// rapid takes the number of steps from a flag that all tests share. Those beyond the longest do nothing.
	taken, checked := 0, -1
	actions := map[string]func(*rapid.T){"": func(*rapid.T) {
		if checked < taken {
			w.mustHold()
		}
		checked = taken
	}}
	for name, event := range events {
		actions[name] = func(draws *rapid.T) {
			if taken < longestSequence {
				event(draws)
				taken++
			}
		}
	}
	draws.Repeat(actions)
	w.mustRecover()
}

// About so many writes make up each piece of work. A kill beyond the last one lets the run end.
const (
	writesOfUpgrade    = 360
	writesOfNext       = 150
	writesOfUpdate     = 100
	writesOfRollout    = 40
	writesOfUndoing    = 90
	writesOfJoining    = 85
	writesOfLeaving    = 25
	writesOfPatching   = 110
	writesOfRenewal    = 150
	writesOfRestore    = 80
	writesOfRebuilding = 260
)

// drawCut kills about half of the runs. rapid favours small numbers, so its draw only seeds the choice.
func drawCut(draws *rapid.T, writes int64) cut {
	if !rapid.Bool().Draw(draws, "killed") {
		return cut{}
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(draws, "cut"), uint64(writes)))
	return cut{write: 1 + random.Int64N(writes), after: random.IntN(2) == 1}
}

func (w *world) drawLimit(draws *rapid.T, others ...string) string {
	limits := append([]string{"", "", "n1.test"}, others...)
	if w.listsSpare() {
		limits = append(limits, "all:!"+spare)
	}
	return rapid.SampledFrom(limits).Draw(draws, "limit")
}

func (w *world) drawApply(draws *rapid.T) {
	writes := int64(writesOfRollout)
	if w.hasOldMaster() {
		writes = writesOfUpgrade
	} else if len(w.last.Builds) > 1 {
		writes = writesOfUpdate
	}
	w.run(invocation{limit: w.drawLimit(draws, "masters"), cut: drawCut(draws, writes)})
}

func (w *world) drawUpdate(draws *rapid.T) {
	if w.hasOldMaster() {
		draws.Skip("an update is for a cluster at 3.10")
	}
	w.run(invocation{to: newerBuild, limit: w.drawLimit(draws, "masters"), cut: drawCut(draws, writesOfUpdate)})
}

func (w *world) drawUpgrade(draws *rapid.T) {
	writes := int64(writesOfNext)
	if w.hasOldMaster() {
		writes += writesOfUpgrade
	}
	w.run(invocation{to: lastRelease, limit: w.drawLimit(draws, "masters"), cut: drawCut(draws, writes)})
}

func (w *world) drawRollout(draws *rapid.T) {
	if w.hasOldMaster() {
		draws.Skip("a rollout is for a cluster at 3.10")
	}
	w.drawGroupEdit(draws)
	w.run(invocation{limit: w.drawLimit(draws), cut: drawCut(draws, writesOfRollout)})
}

func (w *world) drawRollback(draws *rapid.T) {
	if !w.changed {
		draws.Skip("okdup has done nothing yet")
	}
	c := invocation{rollback: true, limit: w.drawLimit(draws), cut: drawCut(draws, writesOfUndoing)}
	if w.installed == "3.9" {
		c.to = rapid.SampledFrom([]string{"", "3.9"}).Draw(draws, "to")
		c.discardWrites = rapid.Bool().Draw(draws, "discard writes")
	}
	if slices.ContainsFunc(w.last.History, func(o Operation) bool { return strings.HasPrefix(o.Version, lastRelease) }) && rapid.Bool().Draw(draws, "to 3.10") {
		c.to = "3.10"
	}
	w.run(c)
}

// drawNodeWork mostly picks the command that fits the spare host as it is.
func (w *world) drawNodeWork(draws *rapid.T) {
	if w.hasOldMaster() || !w.listsSpare() {
		draws.Skip("the command would only be refused")
	}
	nodes, _ := w.names("nodes")
	fitting := AddNodes
	if w.joined(spare) {
		fitting = RemoveNodes
	} else if slices.Contains(nodes, spare) {
		fitting = ReplaceNodes
	}
	command, writes := rapid.SampledFrom([]string{fitting, fitting, AddNodes, RemoveNodes, ReplaceNodes}).Draw(draws, "command"), int64(writesOfJoining)
	if command == RemoveNodes {
		writes = writesOfLeaving
	}
	w.run(invocation{nodes: command + " " + spare, cut: drawCut(draws, writes)})
}

func (w *world) drawMaintenance(draws *rapid.T) {
	tasks := rapid.SampledFrom([]string{"--reboot", "--update --reboot=if-needed"}).Draw(draws, "tasks")
	w.run(invocation{nodes: MaintainNodes + " " + tasks, limit: w.drawLimit(draws, "masters"), cut: drawCut(draws, writesOfPatching)})
}

func (w *world) drawAdvice(draws *rapid.T) {
	if settled(w.last) {
		draws.Skip("status has no advice")
	}
	w.mustRecover()
}

func (w *world) drawGroupEdit(draws *rapid.T) {
	w.editGroup((w.edit + rapid.IntRange(1, len(groupEdits)-1).Draw(draws, "edit")) % len(groupEdits))
}

func (w *world) drawInventoryEdit(draws *rapid.T) {
	if w.retired || rapid.Bool().Draw(draws, "of the group") {
		w.drawGroupEdit(draws)
		return
	}
	w.listSpare(!w.listsSpare())
}

// needsAPI skips what an administrator cannot do now.
func (w *world) needsAPI(draws *rapid.T) {
	if _, answers := w.names("nodes"); !answers {
		draws.Skip("the API is down")
	}
}

func (w *world) drawNodeDeletion(draws *rapid.T) {
	w.needsAPI(draws)
	w.deleteNode(rapid.SampledFrom([]string{"n1.test", spare}).Draw(draws, "node"))
}

func (w *world) drawUncordon(draws *rapid.T) {
	cordoned := w.cordoned()
	if len(cordoned) == 0 {
		draws.Skip("no node is cordoned")
	}
	w.uncordon(rapid.SampledFrom(cordoned).Draw(draws, "node"))
}

func (w *world) drawProject(draws *rapid.T) {
	w.needsAPI(draws)
	w.addProject()
}

func (w *world) drawRetirement(draws *rapid.T) {
	if w.retired || !w.changed {
		draws.Skip("the host is gone already, or would only make the cluster smaller")
	}
	w.needsAPI(draws)
	w.retireSpare()
}

func (w *world) drawRenewal(draws *rapid.T) {
	command := rapid.SampledFrom([]string{"certs renew --all --ca", "certs renew --all", "certs renew --ca", "certs renew"}).Draw(draws, "command")
	w.run(invocation{recovery: command, cut: drawCut(draws, writesOfRenewal)})
}

// drawRestore takes any backup, which may be from before an upgrade, a renewal or a node's arrival.
func (w *world) drawRestore(draws *rapid.T) {
	if len(w.backups) == 0 {
		w.backUp()
	}
	commands := []string{fromMember}
	for _, dir := range w.backups {
		commands = slices.Insert(commands, 0, "restore "+dir)
	}
	w.run(invocation{
		recovery: rapid.SampledFrom(commands).Draw(draws, "command"), discardWrites: rapid.Bool().Draw(draws, "discard writes"),
		cut: drawCut(draws, writesOfRestore),
	})
}

func (w *world) drawRebuilding(draws *rapid.T) {
	if len(w.masters) == 1 {
		draws.Skip("the only master cannot be rebuilt")
	}
	w.run(invocation{nodes: ReplaceNodes + " m3.test", cut: drawCut(draws, writesOfRebuilding)})
}

func (w *world) drawExpiry(draws *rapid.T) {
	w.needsAPI(draws)
	if w.etcdLost || w.retired {
		draws.Skip("the lab would age what is gone, and start the retired host")
	}
	w.strike(rapid.SampledFrom([]string{"certificates-expired", "ca-expired"}).Draw(draws, "what ends"))
}

// drawDataLoss comes right after a backup, so that the advice has to bring every project back.
func (w *world) drawDataLoss(draws *rapid.T) {
	if w.installed == "3.9" || !settled(w.last) {
		draws.Skip("no backup is sure to fit")
	}
	losses := []string{"etcd-lost"}
	if len(w.masters) > 1 {
		losses = []string{"quorum-lost", "etcd-lost"}
	}
	loss := rapid.SampledFrom(losses).Draw(draws, "loss")
	w.backUp()
	w.strike(loss)
	w.etcdLost = loss == "etcd-lost"
}
