package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/backup"
)

// Event is the kind of an entry.
type Event string

// A turn is one host's passage through a stage. It stays open across a failure, so that the
// restarts and waits that follow an edit are not lost with the run.
const (
	Opened     Event = "opened"
	Closed     Event = "closed"
	TurnBegun  Event = "turn-begun"
	TurnEnded  Event = "turn-ended"
	StepDone   Event = "step-done"
	Cordoned   Event = "cordoned"
	Uncordoned Event = "uncordoned"
	BackedUp   Event = "backed-up"

	// RollbackBegun has the snapshot to restore, if any. RolledBack ends the operation for good.
	RollbackBegun Event = "rollback-begun"
	RolledBack    Event = "rolled-back"
	// RollbackGivenUp follows RollbackBegun if the operation goes forward again.
	RollbackGivenUp Event = "rollback-given-up"
	// GroupsSaved has what a rollback of a rollout goes back to.
	GroupsSaved Event = "groups-saved"
	// ReturnBegun and Returned enclose the rollback of one worker, which can then be upgraded again.
	// Returned alone is for a worker that somebody has rebuilt as it was.
	ReturnBegun Event = "return-begun"
	Returned    Event = "returned"
	// ReturnGivenUp follows ReturnBegun if the worker could not be drained, and is as it was.
	ReturnGivenUp Event = "return-given-up"

	// NodeSaved has a copy of a Node that may have to be made anew. It holds until NodeRestored, or until etcd is restored.
	NodeSaved    Event = "node-saved"
	NodeRestored Event = "node-restored"
	// CertificatesSaved comes before certificates are replaced, and has the restarts that must follow.
	CertificatesSaved Event = "certificates-saved"
)

var events = []Event{
	Opened, Closed, TurnBegun, TurnEnded, StepDone, Cordoned, Uncordoned, BackedUp, GroupsSaved, NodeSaved, NodeRestored, CertificatesSaved,
	RollbackBegun, RolledBack, RollbackGivenUp, ReturnBegun, Returned, ReturnGivenUp,
}

// Entry is one line of the journal on each master, which records what the hosts cannot tell.
type Entry struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Sequence orders the entries of all masters' copies, from 1.
	Sequence int `json:"sequence"`
	// Time is when the entry was written, in UTC.
	Time time.Time `json:"time"`
	// Operation is the id of the operation.
	Operation string `json:"operation"`
	// Event says what is recorded. A turn is one host's passage through a stage, and a return is one worker's rollback.
	Event Event `json:"event"`
	// Name is the stage of a turn, the step that is done, the kind of a backup, or the tasks of a maintenance.
	Name string `json:"name,omitempty"`
	// Host is the inventory's name of the host concerned.
	Host string `json:"host,omitempty"`
	// Hosts is in the entry that opens work on nodes, and lists those that it was asked for.
	Hosts []string `json:"hosts,omitempty"`
	// Failed is set at the end of a turn that failed, and left its host in service as it was.
	Failed bool `json:"failed,omitempty"`
	// Backup is the file that was made, or the snapshot that a rollback restores.
	Backup *Backup `json:"backup,omitempty"`
	// From is the build that the operation leaves, such as 3.9.0 or 3.10.0-2.el7. The opening entry has it, unless the operation
	// changes no build or an earlier okdup wrote it.
	From string `json:"from,omitempty"`
	// To is the build that the operation leads to. An upgrade opens with the bare release, and closes with the build.
	To string `json:"to,omitempty"`
	// Images is in the entry that opens an update, or an upgrade past 3.10: what it does to the cluster's images, and so what its rollback has to undo.
	Images *Images `json:"images,omitempty"`
	// Node is the copy of a Node that is saved.
	Node *SavedNode `json:"node,omitempty"`
	// Groups is what a rollout is about to change.
	Groups *SavedGroups `json:"groups,omitempty"`
	// Certificates is what a renewal is about to replace.
	Certificates *SavedCertificates `json:"certificates,omitempty"`
}

// SavedCertificates holds no keys: a renewal keeps those.
type SavedCertificates struct {
	// Old is PEM of the certificates that get successors.
	Old string `json:"old,omitempty"`
	// Restarts has, by step, the hosts or workloads that have to read the new ones. Each holds until that step is done.
	Restarts map[string][]string `json:"restarts,omitempty"`
}

// SavedGroups is the node groups as a rollout found them, as far as it changes them.
type SavedGroups struct {
	// ConfigMaps is keyed by group.
	ConfigMaps map[string]SavedGroup `json:"configMaps,omitempty"`
	// Hosts has the earlier group of each host that moves to another.
	Hosts map[string]string `json:"hosts,omitempty"`
	// Marks has, by host, the taints and labels that okdup had put on each Node where they change.
	Marks map[string]SavedMarks `json:"marks,omitempty"`
}

// SavedMarks is some of a Node's taints and labels.
type SavedMarks struct {
	// Taints has each value under KEY:EFFECT.
	Taints map[string]string `json:"taints,omitempty"`
	// Labels has each value under its key.
	Labels map[string]string `json:"labels,omitempty"`
}

// Empty reports whether nothing is saved.
func (g SavedGroups) Empty() bool { return len(g.ConfigMaps)+len(g.Hosts)+len(g.Marks) == 0 }

// SavedGroup is one group's ConfigMap.
type SavedGroup struct {
	// Data is what it held.
	Data map[string]string `json:"data"`
	// Record is okdup's annotation on it.
	Record string `json:"record,omitempty"`
	// Written has a digest of each content that the rollout may have given it.
	Written []string `json:"written,omitempty"`
}

// SavedNode is a Node as it was before a kubelet of another release could delete it.
type SavedNode struct {
	// ExternalID is what the Node's kubelet called its machine.
	ExternalID string `json:"externalID"`
	// Objects is JSON of the Node and of its HostSubnet.
	Objects string `json:"objects"`
}

// Images is what an update does to the cluster's images, and so what its rollback has to undo.
type Images struct {
	// Tag is the one that the images get.
	Tag string `json:"tag"`
	// Before has the image of each static pod and workload that gets another.
	Before map[string]string `json:"before,omitempty"`
	// Renews is true if the images are new although the version stays, so that their tags tell nothing.
	Renews bool `json:"renews,omitempty"`
	// Digests has, for a name with a tag, the name with a digest that is used instead.
	Digests map[string]string `json:"digests,omitempty"`
	// OldDigests has the same for the images of Before, as the pods ran them. A rollback returns these.
	OldDigests map[string]string `json:"oldDigests,omitempty"`
	// Rolling names the DaemonSets that replace their own pods, except during the operation.
	Rolling []string `json:"rolling,omitempty"`
	// Prioritised names the static pods and DaemonSets that an upgrade gives a priority class.
	Prioritised []string `json:"prioritised,omitempty"`
}

// Backup is one file of a backup.
type Backup struct {
	backup.File
	// Local is its path on the machine that fetched it.
	Local string `json:"local"`
	// Cordoned lists the nodes that okdup had cordoned when a snapshot was taken.
	Cordoned []string `json:"cordoned,omitempty"`
	// Discards has a digest for each write that the operator agreed to lose, in the entry that begins a rollback.
	Discards []string `json:"discards,omitempty"`
}

// Copy is one master's file.
type Copy struct {
	Master  string
	Content []byte
}

func (c Copy) entries() ([]Entry, error) {
	var entries []Entry
	number := 0
	for line := range bytes.Lines(c.Content) {
		number++
		// A crash can leave zeros where an append was under way.
		line = bytes.Trim(line, "\x00 \t\r\n")
		var head struct{ APIVersion string }
		var entry Entry
		err := json.NewDecoder(bytes.NewReader(line)).Decode(&head)
		// An append that was cut short leaves half a line. What it recorded had not counted yet.
		if len(line) == 0 || line[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF) {
			continue
		}
		fault := diag.Finding{Check: "journal", Severity: diag.Error, Host: c.Master, File: Path, Line: number, Fix: "use the okdup that wrote it, or a newer one"}
		err = json.Unmarshal(line, &entry)
		switch {
		case head.APIVersion != "" && head.APIVersion != diag.APIVersion:
			fault.Message = fmt.Sprintf("the entry has the format %q, and this okdup reads %s", head.APIVersion, diag.APIVersion)
		case err != nil || !entry.whole():
			fault.Message = "the journal is damaged: the line is not an entry"
			fault.Fix = "copy the file from another master, or take the line out; okdup then repeats what it recorded"
		case !slices.Contains(events, entry.Event):
			fault.Message = fmt.Sprintf("the entry records %q, which this okdup does not know", entry.Event)
		case kindOf(entry.Operation) == 0:
			fault.Message = fmt.Sprintf("the entry is of the operation %s, whose kind this okdup does not know", entry.Operation)
		default:
			entries = append(entries, entry)
			continue
		}
		return nil, diag.Findings{fault}
	}
	return entries, nil
}

// whole also makes sure that what becomes part of a path is a plain name.
func (e Entry) whole() bool {
	switch {
	case e.Backup != nil && !filepath.IsLocal(e.Backup.Path):
		return false
	case e.Event == BackedUp && e.Backup == nil, e.Event == NodeSaved && e.Node == nil, e.Event == GroupsSaved && e.Groups == nil,
		e.Event == CertificatesSaved && e.Certificates == nil:
		return false
	}
	return e.APIVersion != "" && e.Event != "" && e.Sequence > 0 && filepath.IsLocal(e.Operation) && filepath.Base(e.Operation) == e.Operation
}
