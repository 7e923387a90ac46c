package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

var journaldDefaults = []string{
	"Storage=persistent", "Compress=yes", "SyncIntervalSec=1s", "RateLimitInterval=1s", "RateLimitBurst=10000", "SystemMaxUse=8G",
	"SystemMaxFileSize=10M", "MaxRetentionSec=1month", "MaxFileSec=1day", "ForwardToSyslog=no", "ForwardToWall=no",
}

// Journald adds the settings that the host leaves at systemd's defaults. The file has one section.
func Journald(h *facts.Host) []change.Change {
	content := string(h.Files[facts.JournaldConfig].Content)
	if !strings.Contains(content, "[Journal]") {
		return nil
	}
	missing := slices.Clone(journaldDefaults)
	for line := range strings.Lines(content) {
		name, _, _ := strings.Cut(line, "=")
		missing = slices.DeleteFunc(missing, func(setting string) bool { return strings.HasPrefix(setting, strings.TrimSpace(name)+"=") })
	}
	if len(missing) == 0 {
		return nil
	}
	content = strings.TrimRight(content, "\n") + "\n" + strings.Join(missing, "\n") + "\n"
	return []change.Change{
		change.WriteFile{Path: facts.JournaldConfig, Content: []byte(content), Edits: missing},
		change.Unit{Verb: "restart", Name: "systemd-journald"},
	}
}
