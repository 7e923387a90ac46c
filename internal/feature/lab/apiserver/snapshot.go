package apiserver

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Dump returns every object as JSON under "resource/namespace/name", without
// what changes on an idle cluster: resource versions and heartbeat times.
func (s *Store) Dump() map[string]string {
	dump := map[string]string{}
	for _, r := range resources {
		for _, object := range s.List(r, "") {
			object = object.Clone()
			object.Remove("metadata", "resourceVersion")
			for _, condition := range object.List("status", "conditions") {
				condition.Remove("lastHeartbeatTime")
			}
			dump[r.Name+"/"+object.Key()] = string(object.JSON())
		}
	}
	return dump
}

type snapshot struct {
	Revision int64                       `json:"revision"`
	Objects  map[string][]snapshotObject `json:"objects"`
}

type snapshotObject struct {
	Epoch  int    `json:"epoch"`
	Object Object `json:"object"`
}

// Snapshot returns the whole store at one revision.
func (s *Store) Snapshot() []byte {
	s.mu.RLock()
	saved := snapshot{s.revision, map[string][]snapshotObject{}}
	for r, t := range s.tables {
		for _, stored := range t.entries {
			saved.Objects[r.String()] = append(saved.Objects[r.String()], snapshotObject{stored.epoch, stored.object})
		}
	}
	s.mu.RUnlock()
	for _, objects := range saved.Objects {
		slices.SortFunc(objects, func(a, b snapshotObject) int { return compareKeys(a.Object, b.Object) })
	}
	return mustJSON(saved)
}

// Restore goes back to a snapshot. As with etcd, nobody is told: whatever reads
// the store has to be started again.
func (s *Store) Restore(data []byte) error {
	var saved snapshot
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("not a snapshot: %w", err)
	}
	if saved.Objects == nil {
		return fmt.Errorf("not a snapshot: it has no objects")
	}
	tables := emptyTables()
	for r, t := range tables {
		for _, stored := range saved.Objects[r.String()] {
			object := stored.Object.Clone()
			t.entries[object.Key()] = entry{object, stored.Epoch}
			t.index(object.Key(), object, true)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables, s.revision, s.history = tables, saved.Revision, nil
	return nil
}

// Age makes every object count as last written by a release older than any that has served.
func (s *Store) Age() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		for key, stored := range t.entries {
			t.entries[key] = entry{stored.object, -1}
		}
	}
}

// Unmigrated returns the objects that nothing has rewritten since a release
// first served, which is what a storage migration is there to prevent. Events
// are left out, since they expire and migration skips them.
func (s *Store) Unmigrated(release string) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	first, served := s.firstEpoch[release]
	var keys []string
	for r, t := range s.tables {
		for key, stored := range t.entries {
			if r != Events && (!served || stored.epoch < first) {
				keys = append(keys, r.Name+"/"+key)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func (s *Store) hasServed(release string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, served := s.firstEpoch[release]
	return served
}

func (s *Store) beginServing(release string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, served := s.firstEpoch[release]; !served {
		s.epoch++
		s.firstEpoch[release] = s.epoch
	}
}

// rewrite records that an object was stored again, unchanged. A release that
// is "" stands for the newest that has served.
func (s *Store) rewrite(r *Resource, key, release string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored, found := s.tables[r].entries[key]; found {
		s.tables[r].entries[key] = entry{stored.object, s.epochOf(release)}
	}
}

func (s *Store) epochOf(release string) int {
	if epoch, served := s.firstEpoch[release]; served {
		return epoch
	}
	return s.epoch
}
