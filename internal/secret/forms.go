package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A form is a credential that can be told by its shape. Its first group stays, and its second is hidden.
type form struct {
	// sign is in every match, and much cheaper to look for.
	sign    string
	pattern *regexp.Regexp
}

var forms = []form{
	{"://", urlPassword},
	{"@", proxyPassword},
	// A token can stand alone before the @.
	{"://", regexp.MustCompile(`(https?://)([\w%.~+=-]{12,})(@)`)},
	{"://", regexp.MustCompile(`(?i)([?&][\w.-]*(?:pass\w*|secret|token|key|sig|signature|credential|auth)=)([^\s&"'<\[]+)`)},
	{"curl", loginFlag(`\bcurl\b[^\n]*?`, `-[a-zA-Z]*[uU]|--(?:proxy-)?user`)},
	{"etcdctl", loginFlag(`\betcdctl\b[^\n]*?`, `-u|--user(?:name)?`)},
	{"-creds", loginFlag(``, `--(?:src-|dest-)?creds`)},
	// The command may have begun on an earlier line.
	{" -u ", loginFlag(`(?m)^[-+ \t]*`, `-u`)},
	{" --user ", loginFlag(`(?m)^[-+ \t]*`, `--user`)},
	{"sshpass", regexp.MustCompile(`(\bsshpass\s+-p\s*)(` + shellWord + `)`)},
	{" login ", regexp.MustCompile(`(\b(?:oc|docker|podman) login\b[^\n]*?\s-p[ =]*)(` + shellWord + `)`)},
	{"$", regexp.MustCompile(`(\$(?:apr1|2[abxy]|[156])\$)([\w./$=]{8,})`)},
	{"{SHA}", regexp.MustCompile(`(\{SHA\})([\w+/=]+)`)},
	// A service account's token.
	{"eyJ", regexp.MustCompile(`()(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*)`)},
	// Base64 for "-----BEGIN " and then RSA, EC or PRIVATE, as a kubeconfig holds a key.
	{"LS0tLS1CRUdJTi", regexp.MustCompile(`()(LS0tLS1CRUdJTi(?:BSU0Eg|BFQyB|BQUklW)[\w+/=]*)`)},
}

const shellWord = `(?:"[^"\n]*"|'[^'\n]*'|[^\s"'])+`

// loginFlag matches a flag and its value of USER:PASSWORD, which may be in quotes as a whole.
func loginFlag(before, flag string) *regexp.Regexp {
	return regexp.MustCompile(`(` + before + `\s(?:` + flag + `)[ =]*)("[^\s:"]+:[^"\n]+"|'[^\s:']+:[^'\n]+'|[^\s:"']+:` + shellWord + `)`)
}

// HasForm reports whether the text holds something with the form of a credential.
func HasForm(text string) bool { return maskForms(text) != text }

var privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*PRIVATE KEY-----|\z)`)

// maskForms is safe on any text, prose included. It leaves private keys, which span lines, to its caller.
func maskForms(text string) string {
	for _, f := range forms {
		if strings.Contains(text, f.sign) {
			text = f.pattern.ReplaceAllString(text, "${1}"+hidden+"${3}")
		}
	}
	return text
}

var (
	// In what a program prints, "cannot read the secret: timeout" is prose. So a colon counts only after
	// a quoted name or one that starts its line.
	printedSetting = regexp.MustCompile(`(?m)(?:^[ \t+-]*([\w.-]+)[ \t]*[=:][ \t]*|([\w.-]+)=|"([\w.-]+)\\?": ?)(\\?"(?:[^"\\\n]|\\[^"\n])*|'[^'\n]*|[^\s"']+)`)
	// These name a secret only as a whole key: in Docker's logins, and among the session secrets.
	secretKeys = []string{"auth", "authentication", "encryption"}
)

// eachSetting visits the name of each setting in a file or a program's output, and where its value is.
func eachSetting(text string, visit func(name string, start, end int)) {
	if !mayName(text) {
		return
	}
	for offset := 0; offset < len(text); {
		line, _, _ := strings.Cut(text[offset:], "\n")
		if mayName(line) {
			for _, at := range printedSetting.FindAllStringSubmatchIndex(line, -1) {
				value := strings.TrimLeft(line[at[8]:at[9]], `\"'`)
				visit(line[max(at[2], at[4], at[6]):max(at[3], at[5], at[7])], offset+at[9]-len(value), offset+at[9])
				// Environment="A=1 TOKEN=2" holds settings of its own.
				if start := offset + at[9] - len(value); strings.Contains(value, "=") && len(value) < maxNested {
					eachSetting(" "+value, func(name string, from, to int) { visit(name, start+from-1, start+to-1) })
				}
			}
		}
		offset += len(line) + 1
	}
}

// maxNested bounds the work on a value such as a=a=a=a=...
const maxNested = 512

// mayName saves most lines the regular expressions.
func mayName(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"pass", "secret", "token", "credential", "auth", "key", "encryption"}, func(word string) bool { return strings.Contains(line, word) })
}

var (
	// aboutSecret matches the names of where a secret is, or what kind, as against the secret itself.
	aboutSecret = regexp.MustCompile(`(?i)(?:file|path|dir|name|url|kind|type|timeout|seconds)s?$`)
	// A short word, a small number or a path is likelier to be something else where it appears again.
	ordinary = regexp.MustCompile(`^(?:[A-Za-z][a-z]{0,10}|TRUE|FALSE|[\d.]{0,7}|.{0,5}|[~.]?(?:/[\w.-]+){2,}/?|[<\[(](?:hidden|redacted).*)$`)
)

// Holds reports whether a setting of this name and value is a credential that is safe to hide wherever it appears.
func Holds(name, value string) bool {
	return (Named(name) && !aboutSecret.MatchString(name) || slices.Contains(secretKeys, name)) && !ordinary.MatchString(value)
}

// InFile lists the credentials that a configuration file sets by name, but not the long ones, which have a form.
func InFile(text string) (found []string) {
	const longest = 200
	eachSetting(text, func(name string, start, end int) {
		if end-start <= longest && Holds(name, text[start:end]) {
			found = append(found, text[start:end])
		}
	})
	return found
}

// maskSettings hides the value of each setting that Holds a credential.
func maskSettings(text string) string {
	var masked strings.Builder
	done := 0
	eachSetting(text, func(name string, start, end int) {
		if start >= done && Holds(name, text[start:end]) {
			masked.WriteString(text[done:start] + hidden)
			done = end
		}
	})
	return masked.String() + text[done:]
}

// A registry or a proxy is written without a scheme. An image's digest has the same shape.
var bareLogin = regexp.MustCompile(`^[\w.%+-]+:([^/\s]+)@([\w.-]+)`)

// Embedded lists the credentials that are part of a value, such as the password of an address.
func Embedded(value string) (found []string) {
	if !strings.ContainsAny(value, ":=") {
		return nil
	}
	if match := bareLogin.FindStringSubmatch(value); match != nil && match[2] != "sha256" {
		found = append(found, match[1])
	}
	if strings.Contains(value, "@") {
		found = append(found, inAddresses(value)...)
	}
	return slices.DeleteFunc(append(found, InFile(value)...), ordinary.MatchString)
}
