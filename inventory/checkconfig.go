package inventory

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	configSections = []string{"defaults", "privilege_escalation", "ssh_connection"}
	configKey      = regexp.MustCompile(`^\s*(\w+)\s*[=:]`)
)

// checkConfigLayout notes the settings that okdup reads, where they are written so that they are lost.
// They only warn: a login without them works as it did for Ansible, or fails before any change.
func (l *loader) checkConfigLayout(r *configReader) {
	section, at := "", Position{File: r.path}
	for line := range strings.Lines(r.text) {
		at.Line++
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, _, _ = strings.Cut(header, "]")
		}
		match := configKey.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		key := strings.ToLower(match[1])
		switch rightful := r.sections[key]; {
		case rightful == "" || r.file.Section(rightful).HasKey(key):
		case section == rightful:
			l.note(checkConfig, at, key+" is lost, because an indented line continues the setting above it", "Remove the indentation.", never)
		case section == "" || closest(strings.TrimSpace(section), configSections) != "":
			l.note(checkConfig, at, fmt.Sprintf("%s is lost, because it is read only from [%s]", key, rightful), fmt.Sprintf("Put it under [%s].", rightful), never)
		}
	}
}
