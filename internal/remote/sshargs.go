package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kevinburke/ssh_config"
)

// This file stands in for `ssh -G` where no ssh is installed.

// usedKeywords are the ssh_config keywords that okdup acts on.
var usedKeywords = []string{
	"hostname", "port", "user", "connecttimeout", "serveraliveinterval", "serveralivecountmax",
	"proxyjump", "proxycommand",
	"identityfile", "certificatefile", "identitiesonly", "identityagent", "batchmode",
	"preferredauthentications", "pubkeyauthentication", "passwordauthentication", "kbdinteractiveauthentication",
	"userknownhostsfile", "globalknownhostsfile", "hostkeyalias", "hashknownhosts", "stricthostkeychecking",
}

var defaultKeywords = keywords{
	"port":                 {"22"},
	"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
	"userknownhostsfile":   {"~/.ssh/known_hosts ~/.ssh/known_hosts2"},
	"globalknownhostsfile": {"/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"},
}

// set follows ssh: the first value wins, except that files add up.
func (k keywords) set(name, value string) {
	proxy := strings.HasPrefix(name, "proxy")
	switch {
	case value == "":
	case proxy && len(k["proxyjump"])+len(k["proxycommand"]) > 0:
	case proxy:
		k[name] = []string{value}
	case len(k[name]) == 0 || name == "identityfile" || name == "certificatefile":
		k[name] = append(k[name], strings.ReplaceAll(value, `"`, ""))
	}
}

const (
	flagsAlone     = "1246AaCfGgKkMNnqsTtVvXxYy"
	flagsWithValue = "BbcDEeFIiJLlmOoPpQRSWw"
)

var keywordOfFlag = map[byte]string{'i': "identityfile", 'J': "proxyjump", 'l': "user", 'p': "port"}

// parseArgs reads options of the ssh command. configFile is that of -F, if any.
func parseArgs(args []string) (k keywords, configFile string, err error) {
	k = keywords{}
	for i := 0; i < len(args); i++ {
		flags, ok := strings.CutPrefix(args[i], "-")
		if !ok || flags == "" {
			return nil, "", fmt.Errorf("%q is not an option of ssh", args[i])
		}
		if flags = strings.TrimLeft(flags, flagsAlone); flags == "" {
			continue
		}
		flag, value := flags[0], flags[1:]
		if strings.IndexByte(flagsWithValue, flag) < 0 {
			return nil, "", fmt.Errorf("%q is not an option of ssh", args[i])
		}
		if value == "" {
			if i++; i == len(args) {
				return nil, "", fmt.Errorf("the ssh option -%c needs a value", flag)
			}
			value = args[i]
		}
		switch flag {
		case 'F':
			configFile = value
		case 'o':
			value = strings.TrimSpace(value)
			end := strings.IndexAny(value, "= \t")
			if end <= 0 {
				return nil, "", fmt.Errorf("the ssh option -o %s needs a value", value)
			}
			k.set(strings.ToLower(value[:end]), strings.TrimLeft(value[end:], "= \t"))
		default:
			if name, ok := keywordOfFlag[flag]; ok {
				k.set(name, value)
			}
		}
	}
	return k, configFile, nil
}

// readConfigFiles adds what ssh_config says of a host to the command line's keywords.
func readConfigFiles(k keywords, configFile, alias string) error {
	files := []string{filepath.Join(homeDir(), ".ssh", "config"), "/etc/ssh/ssh_config"}
	if configFile == "none" {
		files = nil
	} else if configFile != "" {
		files = []string{configFile}
	}
	for _, name := range files {
		text, err := os.ReadFile(name)
		if os.IsNotExist(err) && configFile == "" {
			continue
		}
		if err != nil {
			return err
		}
		if err := readConfig(k, text, alias); err != nil {
			return fmt.Errorf("%s: %w (with OpenSSH's ssh installed, all of its syntax is understood)", name, err)
		}
	}
	for name, values := range defaultKeywords {
		if len(k[name]) == 0 {
			k[name] = values
		}
	}
	return nil
}

func readConfig(k keywords, text []byte, alias string) error {
	config, err := ssh_config.DecodeBytes(text)
	if err != nil {
		return err
	}
	// Block by block, since the earlier of ProxyJump and ProxyCommand wins.
	for _, block := range config.Hosts {
		one := ssh_config.Config{Hosts: []*ssh_config.Host{block}}
		for _, name := range usedKeywords {
			values, err := one.GetAll(alias, name)
			if err != nil {
				return err
			}
			for _, value := range values {
				k.set(name, value)
			}
		}
	}
	return nil
}
