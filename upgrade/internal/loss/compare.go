// Package loss tells what people would lose if etcd went back to a snapshot. A write counts as a loss unless
// a rule here attributes it to the system or to okdup. The functions named forget... remove such writes
// from both versions of an object before they are compared.
package loss

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/etcd"
)

// Verb is what happened to an object since the snapshot.
type Verb string

// An object that was deleted and made again is Changed.
const (
	Created Verb = "created"
	Changed Verb = "changed"
	Deleted Verb = "deleted"
)

// Write is one object that a restore would undo.
type Write struct {
	ID
	Verb Verb

	key   string
	value []byte
}

// Mark is a short digest that identifies the write, for the journal.
func (w Write) Mark() string { return digest([]byte(string(w.Verb) + " " + w.key)) }

// Digest stands for the object's present content.
func (w Write) Digest() string { return digest(w.value) }

func digest(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:8])
}

// Report is what a restore would undo.
type Report struct {
	// Writes is in the order of project, kind and name.
	Writes []Write
	// Logins counts the access tokens that were issued since.
	Logins int
}

// comparison is what a rule may know beside its own object.
type comparison struct {
	Own
	// then and now hold the objects that the rules look up to judge other objects.
	then, now map[ID]*object
	groups    renderings
	// autoscaled has the workloads whose replicas an autoscaler sets.
	autoscaled map[ID]bool
}

// Compare finds what people wrote between two states of etcd.
func Compare(then, now etcd.Values, own Own) Report {
	c := newComparison(then, now, own)
	var report Report
	consider := func(key string, verb Verb) {
		before, after := decode(key, then[key]), decode(key, now[key])
		subject := after
		if verb == Deleted {
			subject = before
		}
		if verb == Created && subject.Kind == AccessToken {
			report.Logins++
		}
		if c.lost(verb, before, after) {
			report.Writes = append(report.Writes, Write{ID: shownID(subject), Verb: verb, key: key, value: now[key]})
		}
	}
	for key, value := range now {
		if old, existed := then[key]; !existed {
			consider(key, Created)
		} else if !bytes.Equal(old, value) {
			consider(key, Changed)
		}
	}
	for key := range then {
		if _, exists := now[key]; !exists {
			consider(key, Deleted)
		}
	}
	slices.SortFunc(report.Writes, func(a, b Write) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.key, b.key))
	})
	return report
}

func explaining(values etcd.Values) map[ID]*object {
	folders := []string{
		"/services/", "/serviceaccounts/", "/horizontalpodautoscalers/", "/configmaps/openshift-node/", "/minions/", "/nodes/", "/users/", "identities/",
	}
	objects := map[ID]*object{}
	for key, value := range values {
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(key, folder) }) {
			o := decode(key, value)
			objects[o.ID] = o
		}
	}
	return objects
}

func newComparison(then, now etcd.Values, own Own) *comparison {
	c := &comparison{Own: own, then: explaining(then), now: explaining(now), autoscaled: map[ID]bool{}}
	c.groups = renderings{clean: c.render(c.then), next: c.render(c.now)}
	for _, o := range c.now {
		if target := child(o.body, "spec.scaleTargetRef"); target != nil {
			c.autoscaled[ID{text(target, "kind"), o.Namespace, text(target, "name")}] = true
		}
	}
	return c
}

func (c *comparison) lost(verb Verb, before, after *object) bool {
	switch verb {
	case Created:
		return !c.churn(after) && !c.addedBySystem(after) && !addedBy311(after) && !c.addedByUpgrade(after)
	case Deleted:
		return c.revoked(before) || !c.churn(before) && !c.removedBySystem(before) && !c.removedByUpgrade(before)
	case Changed:
	}
	if c.churn(before) && c.churn(after) {
		return false
	}
	if before.body == nil || after.body == nil {
		return true
	}
	forget311(before, after)
	c.forgetUpgrade(before, after)
	c.forgetSystem(before, after)
	return !alike(before, after)
}

// alike compares two versions of an object. It ignores the generation, which a storage migration raises when it fills in a default.
func alike(a, b *object) bool {
	return a.meta.UID == b.meta.UID && a.meta.DeletionTimestamp.IsZero() == b.meta.DeletionTimestamp.IsZero() &&
		maps.Equal(a.meta.Labels, b.meta.Labels) && maps.Equal(a.meta.Annotations, b.meta.Annotations) &&
		slices.Equal(a.meta.Finalizers, b.meta.Finalizers) && slices.Equal(owners(a), owners(b)) && same(a.body, b.body)
}

func owners(o *object) (uids []string) {
	for _, owner := range o.meta.OwnerReferences {
		uids = append(uids, string(owner.UID))
	}
	return uids
}
