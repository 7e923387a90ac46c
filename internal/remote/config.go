package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// keywords is the ssh_config of one host: values by lower-case keyword.
type keywords map[string][]string

// get returns "" for a keyword that is unset or switched off with "none".
func (k keywords) get(name string) string {
	if len(k[name]) == 0 || k[name][0] == "none" {
		return ""
	}
	return k[name][0]
}

func (k keywords) is(name string, values ...string) bool {
	return slices.Contains(values, strings.ToLower(k.get(name)))
}

func (k keywords) on(name string) bool  { return k.is(name, "yes", "true") }
func (k keywords) off(name string) bool { return k.is(name, "no", "false") }

func (k keywords) number(name string) int {
	n, _ := strconv.Atoi(k.get(name))
	return max(n, 0)
}

// settings is how the operator's ssh would reach one host.
type settings struct {
	alias, hostname, port, user string
	home                        string // what ~ stands for
	configFile                  string // of -F, which jump hosts inherit

	proxyJump, proxyCommand string

	timeout, keepAliveInterval time.Duration
	keepAliveCount             int

	methods                         []string // of logging in, in order
	identityFiles, certificateFiles []string
	identitiesOnly, batch           bool
	agentSocket                     string

	hostKeyAlias                     string
	userKnownHosts, globalKnownHosts []string
	hashKnownHosts                   bool
	acceptNewKeys, refuseNewKeys     bool
}

func (s *settings) address() string { return net.JoinHostPort(s.hostname, s.port) }

const checkSettings = "correct ssh_config, --ssh-common-args or the host's ansible_ variables"

// resolve finds the settings that `ssh ARGS ALIAS` would use.
func (p *Pool) resolve(ctx context.Context, alias string, args []string) (*settings, error) {
	if err := checkWord("host name", alias); err != nil {
		return nil, failure(BadSettings, checkSettings, "%v", err)
	}
	k, configFile, err := parseArgs(args)
	home := homeDir()
	if err == nil {
		if answer, failed := p.askSSH(ctx, alias, args); errors.Is(failed, errNoSSH) {
			err = readConfigFiles(k, configFile, alias)
		} else {
			k, home, err = answer, accountHome(), failed
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var s *settings
	if err == nil {
		s, err = newSettings(alias, home, k)
	}
	if err != nil {
		return nil, failure(BadSettings, checkSettings, "%v", err)
	}
	s.configFile = configFile
	s.timeout = cmp.Or(s.timeout, p.timing.connect)
	s.keepAliveInterval = cmp.Or(s.keepAliveInterval, p.timing.keepAlive)
	return s, nil
}

var errNoSSH = errors.New("there is no ssh that has the -G option")

// askSSH has ssh print its settings, which connects to nothing.
func (p *Pool) askSSH(ctx context.Context, alias string, args []string) (keywords, error) {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return nil, errNoSSH
	}
	ctx, cancel := context.WithTimeout(ctx, p.timing.start)
	defer cancel()
	cmd := exec.CommandContext(ctx, ssh, slices.Concat([]string{"-G"}, args, []string{"--", alias})...)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if strings.Contains(stderr.String(), "option -- G") {
			return nil, errNoSSH
		}
		return nil, fmt.Errorf("ssh -G: %s", cmp.Or(lastLines(stderr.String(), 3), err.Error()))
	}
	k := keywords{}
	for line := range strings.Lines(string(output)) {
		name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		k[name] = append(k[name], value)
	}
	return k, nil
}

func newSettings(alias, home string, k keywords) (*settings, error) {
	s := &settings{
		alias:             alias,
		home:              home,
		hostname:          strings.NewReplacer("%%", "%", "%h", alias).Replace(cmp.Or(k.get("hostname"), alias)),
		port:              k.get("port"),
		user:              cmp.Or(k.get("user"), localUser()),
		proxyJump:         k.get("proxyjump"),
		timeout:           time.Duration(k.number("connecttimeout")) * time.Second,
		keepAliveInterval: time.Duration(k.number("serveraliveinterval")) * time.Second,
		keepAliveCount:    defaultKeepAliveCount,
		identitiesOnly:    k.on("identitiesonly"),
		batch:             k.on("batchmode"),
		hostKeyAlias:      k.get("hostkeyalias"),
		hashKnownHosts:    k.on("hashknownhosts"),
		acceptNewKeys:     k.is("stricthostkeychecking", "no", "false", "off", "accept-new"),
		refuseNewKeys:     k.on("stricthostkeychecking"),
	}
	_, badPort := parsePort(s.port)
	if err := cmp.Or(badPort, checkWord("host name", s.hostname), checkWord("user", strings.ReplaceAll(s.user, `\`, ""))); err != nil {
		return nil, err
	}
	if s.keepAliveInterval > 0 {
		s.keepAliveCount = max(2, cmp.Or(k.number("serveralivecountmax"), 3))
	}
	s.proxyCommand = s.expand(k.get("proxycommand"))
	s.identityFiles, s.certificateFiles = s.paths(k["identityfile"]), s.paths(k["certificatefile"])
	s.userKnownHosts = s.paths(strings.Fields(k.get("userknownhostsfile")))
	s.globalKnownHosts = s.paths(strings.Fields(k.get("globalknownhostsfile")))

	switch agent := k.get("identityagent"); {
	case len(k["identityagent"]) == 0 || agent == "SSH_AUTH_SOCK":
		s.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	case agent != "":
		s.agentSocket = s.path(os.ExpandEnv(agent))
	}
	switches := map[string]string{
		"publickey": "pubkeyauthentication", "keyboard-interactive": "kbdinteractiveauthentication", "password": "passwordauthentication",
	}
	for method := range strings.SplitSeq(cmp.Or(k.get("preferredauthentications"), "publickey,keyboard-interactive,password"), ",") {
		if keyword, known := switches[method]; known && !k.off(keyword) {
			s.methods = append(s.methods, method)
		}
	}
	return s, nil
}

// checkWord refuses a name that ssh would take for an option, or that could
// become shell code inside a ProxyCommand or `Match exec`.
func checkWord(what, word string) error {
	odd := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("'`\"$\\;&<>|(){}*?!#,", r)
	}
	if word == "" || word[0] == '-' || strings.ContainsFunc(word, odd) {
		return fmt.Errorf("%q is not a valid %s", word, what)
	}
	return nil
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port", text)
	}
	return int(port), nil
}

// expand fills in ssh_config's tokens, which `ssh -G` mostly leaves alone.
func (s *settings) expand(text string) string {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	return strings.NewReplacer("%%", "%", "%h", s.hostname, "%p", s.port, "%r", s.user, "%n", s.alias,
		"%k", cmp.Or(s.hostKeyAlias, s.alias), "%d", s.home, "%u", localUser(), "%i", strconv.Itoa(os.Getuid()),
		"%l", local, "%L", short).Replace(text)
}

func (s *settings) path(name string) string { return expandHome(s.expand(name), s.home) }

func (s *settings) paths(names []string) (paths []string) {
	for _, name := range names {
		if name != "none" {
			paths = append(paths, s.path(name))
		}
	}
	return paths
}

func expandHome(name, home string) string {
	owner, rest, _ := strings.Cut(name, "/")
	if owner == "~" {
		return home + "/" + rest
	}
	if login, ok := strings.CutPrefix(owner, "~"); ok {
		if account, err := user.Lookup(login); err == nil {
			return account.HomeDir + "/" + rest
		}
	}
	return name
}

func homeDir() string {
	if home := os.Getenv("HOME"); home != "" {
		return home
	}
	return accountHome()
}

// accountHome is where ssh looks for its files, whatever $HOME says.
func accountHome() string {
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return os.Getenv("HOME")
}

func localUser() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return os.Getenv("USER")
}
