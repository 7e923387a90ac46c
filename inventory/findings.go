package inventory

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/okdup/okdup/diag"
)

// Checks that stop Load.
const (
	checkFile        = "inventory-file"
	checkSyntax      = "inventory-syntax"
	checkLimit       = "inventory-limit"
	checkUnsupported = "inventory-unsupported"
	checkExtraVars   = "extra-vars"
	checkConfig      = "ansible-cfg"
	// These also fail an encrypted value as it is read.
	checkVaultPassword = "vault-password"
	checkVaultFormat   = "vault-format"
)

// Checks of a variable as it is read.
const (
	checkTemplate = "variable-template"
	checkType     = "variable-type"
)

// Checks of what Ansible accepts and misreads.
const (
	checkContinuedLine = "continued-line"
	checkKeptComment   = "comment-in-value"
	checkCutValue      = "value-cut-at-hash"
	checkStaysText     = "literal-stays-text"
	checkQuotes        = "stray-quotes"
	checkLostQuotes    = "lost-quotes"
	checkNumber        = "number-misread"
	checkComma         = "stray-comma"
	checkSetTwice      = "set-twice"
	checkRunTogether   = "assignments-run-together"
	checkInvisible     = "invisible-character"
	checkVariableName  = "variable-name"
	checkGroupName     = "group-name"
	checkHostName      = "host-name"
	checkPlaceholder   = "placeholder"
	checkEmptyRange    = "empty-range"
	checkIgnoredPort   = "ignored-port"
	checkIgnoredFile   = "ignored-file"
	checkIgnoredKey    = "ignored-key"
	checkOutsideOSEv3  = "outside-osev3"
)

// maxMisreads bounds the memory that a file full of mistakes takes.
const maxMisreads = 10_000

// misread is a warning that becomes an error if it matters to what okdup has read.
type misread struct {
	diag.Finding
	matters func() bool
}

func never() bool  { return false }
func always() bool { return true }

func finding(check string, severity diag.Severity, at Position, message, fix string) diag.Finding {
	return diag.Finding{Check: check, Severity: severity, File: at.File, Line: at.Line, Message: message, Fix: fix}
}

func refusal(check string, at Position, message, fix string) error {
	return diag.Findings{finding(check, diag.Error, at, message, fix)}
}

func (l *loader) note(check string, at Position, message, fix string, matters func() bool) {
	if len(l.misreads) == maxMisreads {
		check, matters = checkLimit, always
		message, fix = fmt.Sprintf("the inventory has more than %d mistakes; the rest are not shown", maxMisreads), "Mend those that are shown."
	}
	if len(l.misreads) <= maxMisreads {
		l.misreads = append(l.misreads, misread{finding(check, diag.Warning, at, message, fix), matters})
	}
}

// noteValue records a misread that matters if the variable is in force and is read in that way.
func (l *loader) noteValue(v *variable, harms use, check, message, fix string) {
	l.note(check, v.at, message, fix, func() bool { return v.usedAs(harms) })
}

// usage records what was asked of the inventory.
type usage struct {
	sync.Mutex
	// names holds each name that was asked for: true if directly, false if only by a template.
	names map[string]bool
	hosts map[string]bool
	// peeked holds the names that were looked at without being used.
	peeked   sync.Map
	failures map[diag.Finding]bool
	// decrypted holds each text that was read from a vault or is a credential: true if it is to be hidden.
	decrypted map[string]bool
	// exhausted holds the failure of each variable that ran into a limit, so that it runs only once.
	exhausted sync.Map
	// wantsFacts is set once a template has asked for a fact that can be gathered.
	wantsFacts atomic.Bool
}

func (u *usage) ask(h *Host, name string, directly bool) {
	u.Lock()
	defer u.Unlock()
	if u.names == nil {
		u.names, u.hosts = map[string]bool{}, map[string]bool{}
	}
	u.names[name], u.hosts[h.Name] = u.names[name] || directly, true
}

// Asked lists, in order, the variables that have been read or peeked at so far, whether or not they are set.
func (inv *Inventory) Asked() []string {
	inv.usage.Lock()
	defer inv.usage.Unlock()
	names := slices.Collect(maps.Keys(inv.usage.names))
	for name := range inv.usage.peeked.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UnaskedExtraVars lists, in order, the variables of -e that nothing has read so far.
func (inv *Inventory) UnaskedExtraVars() []string {
	asked := inv.Asked()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(inv.extra)), func(name string) bool { return slices.Contains(asked, name) })
}

func (u *usage) fail(f diag.Finding) {
	u.Lock()
	defer u.Unlock()
	if u.failures == nil {
		u.failures = map[diag.Finding]bool{}
	}
	u.failures[f] = true
}

// needs reports whether the name was asked for and -e does not settle it. usage must be locked.
func (inv *Inventory) needs(name string) bool {
	_, asked := inv.usage.names[name]
	return asked && inv.extra[name] == nil
}

// needsAny makes a misread matter if it loses one of these variables.
func (inv *Inventory) needsAny(names ...string) func() bool {
	return func() bool { return slices.ContainsFunc(names, inv.needs) }
}

func (inv *Inventory) askedOf(h *Host, name string) func() bool {
	return func() bool { return inv.needs(name) && inv.usage.hosts[h.Name] }
}

// Findings reports the variables that could not be read, and each place where Ansible drops or
// misreads what the author meant: an error if that touches what was asked for so far, else a warning.
func (inv *Inventory) Findings() diag.Findings { return inv.presentable(inv.gatherFindings()) }

func (inv *Inventory) presentable(findings diag.Findings) diag.Findings {
	return inv.Conceal(inv.withoutForms(findings))
}

func (inv *Inventory) gatherFindings() diag.Findings {
	inv.usage.Lock()
	defer inv.usage.Unlock()
	var found diag.Findings
	for _, m := range slices.Concat(inv.misreads, inv.misspeltVariables()) {
		if m.matters() {
			m.Severity = diag.Error
		}
		found = append(found, m.Finding)
	}
	found = append(found, slices.Collect(maps.Keys(inv.usage.failures))...)
	slices.SortFunc(found, func(a, b diag.Finding) int { return strings.Compare(a.Message+a.Host, b.Message+b.Host) })
	return found.Sorted()
}

var secretLike = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|identity_providers|auth|private|(?:^|[^a-z])key_?data|[a-z_]key(?:$|[^a-z_])|_pw\b|\bpw\b|://[^/\s]*@|\w:[^\s/@]+@\w|BEGIN [A-Z ]*KEY|\$(?:apr1|2[aby]|[156])\$`)

// looksSecret reports whether a name, or text that holds names and values, may hold a secret.
func looksSecret(text string) bool { return secretLike.MatchString(text) }

// maxShown is the longest corrected form that a finding prints.
const maxShown = 2000

// formSeparator stands for ": " until withoutForms has decided whether the form may be shown.
const formSeparator = "\x00"

// corrected is advice followed by the corrected form, unless that is too long or may hold a secret.
func corrected(advice, name, form string) string {
	if len(form) > maxShown || looksSecret(name) || looksSecret(form) {
		return advice + "."
	}
	return advice + formSeparator + form
}

// shownName makes text that should have been a name fit to print: short, with invisible characters
// spelt out, and without what follows a character that could start a value.
func shownName(text string) string {
	const longest = 80
	var shown strings.Builder
	for _, c := range text {
		switch {
		case shown.Len() >= longest || c == '=' || strings.ContainsRune(": \t'\"", c) && looksSecret(text):
			return shown.String() + "..."
		case c != ' ' && !unicode.IsPrint(c):
			fmt.Fprintf(&shown, "<U+%04X>", c)
		default:
			shown.WriteRune(c)
		}
	}
	return shown.String()
}
