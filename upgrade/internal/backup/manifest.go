package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
)

const (
	manifestName = "manifest.json"
	manifestKind = "Backup"
)

// Manifest lists the files of one operation's backup.
type Manifest struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Kind says which document this is.
	Kind string `json:"kind"`
	// Operation is the id of the operation that the backup belongs to.
	Operation string  `json:"operation"`
	Cluster   Cluster `json:"cluster"`
	// Hosts lists the hosts whose configuration a whole backup holds. It is absent where none is required.
	Hosts []string `json:"hosts,omitempty"`
	// Files lists the snapshots and archives in the folder.
	Files []File `json:"files"`
}

// Cluster is whose backup it is.
type Cluster struct {
	// URL is the cluster's public address.
	URL string `json:"url"`
	// CA is the SHA-256 of the masters' CA certificate.
	CA string `json:"ca"`
}

func (m Manifest) write(dir string) error {
	content, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return localfile.Replace(filepath.Join(dir, manifestName), append(content, '\n'))
}

// Load reads a folder's manifest. Its error is a diag.Findings.
func Load(dir string) (Manifest, error) {
	path := filepath.Join(dir, manifestName)
	var m Manifest
	line, err := localfile.ReadDocument(path, manifestKind, diag.APIVersion, &m)
	if err == nil && (len(m.Files)+len(m.Hosts) == 0 || slices.ContainsFunc(m.Files, incomplete)) {
		err = errors.New("is damaged: it does not give each file's kind, path and checksum")
	}
	if err == nil {
		return m, nil
	}
	fix := "name the folder of one backup; if this is one, move it away, since okdup cannot tell what it holds"
	if errors.Is(err, localfile.ErrOtherFormat) {
		fix = "use the okdup that made it, or a newer one"
	}
	message := "the backup's manifest " + err.Error()
	return m, diag.Findings{{Check: "backup-file", Severity: diag.Error, File: path, Line: line, Message: message, Fix: fix}}
}

func incomplete(f File) bool {
	return f.Kind != Snapshot && f.Kind != Config || !filepath.IsLocal(f.Path) || f.SHA256 == ""
}

// Verify reads every file that the manifest lists, and reports those that are not as they were saved.
func (m Manifest) Verify(dir string) diag.Findings {
	var findings diag.Findings
	for _, file := range m.Files {
		path := (&Folder{Dir: dir}).Path(file)
		if _, _, err := file.Read(path); err != nil {
			findings = append(findings, diag.Finding{
				Check: "backup-file", Severity: diag.Error, File: path, Message: "the file cannot be trusted: " + localfile.Reason(err),
				Fix: fmt.Sprintf("take a new backup; an upgrade's is also at %s:%s", file.Host, file.OnHost),
			})
		}
	}
	return findings
}

// Gaps reports the snapshot and the hosts that the backup lacks.
func (m Manifest) Gaps(dir string) diag.Findings {
	var gaps diag.Findings
	lacks := func(host, message string) {
		gaps = append(gaps, diag.Finding{
			Check: "backup-incomplete", Severity: diag.Error, File: dir, Host: host,
			Message: message, Fix: "take a new backup, of every host",
		})
	}
	if !slices.ContainsFunc(m.Files, func(f File) bool { return f.Kind == Snapshot }) {
		lacks("", "the backup has no snapshot of etcd")
	}
	archived := map[string]bool{}
	for _, file := range m.Files {
		if file.Kind == Config {
			archived[file.Host] = true
		}
	}
	for _, host := range m.Hosts {
		if !archived[host] {
			lacks(host, "the backup lacks the host's configuration")
		}
	}
	return gaps
}
