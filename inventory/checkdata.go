package inventory

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/vault"
)

// checkData notes what is wrong with a value that parsed, whichever syntax it came from.
func (l *loader) checkData(v *variable, where dialect) bool {
	return l.checkVaultTag(v) || l.checkNumbers(v, where) || l.checkPlaceholders(v)
}

const moveVault = "Set it in a YAML file, such as one in group_vars, exactly as `ansible-vault encrypt_string` prints it."

// checkVaultTag finds the output of encrypt_string in a place where Ansible does not decrypt it.
func (l *loader) checkVaultTag(v *variable) bool {
	untagged := func(part Value) bool {
		return part.Kind() == pyvalue.String && (vault.Is(part.String()) || strings.HasPrefix(part.String(), "!vault "))
	}
	if !v.value.Contains(untagged) {
		return false
	}
	l.noteValue(v, useAny, checkStaysText, v.name+" is not decrypted, because Ansible does that only in YAML, after the tag !vault", moveVault)
	return true
}

var (
	octalNumber   = regexp.MustCompile(`^-?0\d+$`)
	versionNumber = regexp.MustCompile(`^-?[1-9]\d?\.[1-9]0$`)
	versionName   = regexp.MustCompile(`release|version|_tag`)
)

func (l *loader) checkNumbers(v *variable, where dialect) bool {
	var number Value
	misread := func(n Value) bool {
		if n.Kind() != pyvalue.Int && n.Kind() != pyvalue.Float || n.WrittenPlainly() {
			return false
		}
		number = n
		written := n.Written()
		if n.Kind() == pyvalue.Int {
			return octalNumber.MatchString(written) && strings.TrimLeft(written, "-0") != strings.TrimLeft(n.String(), "-0") || strings.Contains(written, ":")
		}
		return versionNumber.MatchString(written) && (strings.HasSuffix(written, ".10") || versionName.MatchString(v.name))
	}
	if !v.value.Contains(misread) {
		return false
	}
	quoted := pyvalue.NewString(number.Written()).Repr()
	message := fmt.Sprintf("in %s, Ansible reads %s as the number %s", v.name, number.Written(), number)
	fix := corrected("Put it in quotes", v.name, where.spell(v.name, quoted))
	if !v.value.IsNumber() {
		fix = corrected("Put it in quotes", v.name, quoted)
	}
	if octalNumber.MatchString(number.Written()) {
		fix = "Drop the leading zero if it is a decimal number. Otherwise " + strings.ToLower(fix[:1]) + fix[1:]
	}
	if looksSecret(v.name) || looksSecret(v.value.Repr()) || l.encrypted[v.at.File] {
		message, fix = fmt.Sprintf("in %s, Ansible reads digits as a number and changes them", v.name), "Put them in quotes."
	}
	// okdup reads the release as it was written, wherever it is used.
	l.note(checkNumber, v.at, message, fix, func() bool { return v.usedAs(useNumber) && v.name != releaseVariable })
	return true
}

// placeholder matches $GUID, ${DOMAIN}, <your-domain> and %NAME%, but not upstream's ${component}.
var placeholder = regexp.MustCompile(`\$\{[A-Z][A-Z0-9_]+\}|\$[A-Z][A-Z0-9_]{2,}\b|<[A-Za-z][\w .-]{0,40}>|%+[A-Z][A-Z_]{2,}%+`)

// expandedName matches the variables in which $NAME is expanded later, or is not a placeholder.
var expandedName = regexp.MustCompile(`file|path|_args|_options|command|template`)

func (l *loader) checkPlaceholders(v *variable) bool {
	if v.value.Kind() != pyvalue.String || !strings.ContainsAny(v.value.String(), "$<%") {
		return false
	}
	found := placeholder.FindString(v.value.String())
	if found == "" || looksSecret(v.name) || looksSecret(v.value.String()) || expandedName.MatchString(v.name) {
		return false
	}
	found = l.quoted(v.at, found)
	l.noteValue(v, useAny, checkPlaceholder, fmt.Sprintf("%s holds the placeholder %s, which Ansible does not fill in", v.name, found), fmt.Sprintf("Replace %s with the real value.", found))
	return true
}
