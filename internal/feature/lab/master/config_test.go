package master

import (
	"io/fs"
	"testing"
)

func FuzzMasterConfig(f *testing.F) {
	f.Add("kind: MasterConfig\napiVersion: v1\nservingInfo: {certFile: a, bindAddress: ':8443'}\n")
	f.Add("kind: MasterConfig\napiVersion: v1\noauthConfig: {identityProviders: [{provider: {bindPassword: {file: p}}}]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseConfig("/etc/origin/master/master-config.yaml", []byte(text))
		if err == nil && c.validate("3.10", func(string) ([]byte, error) { return nil, fs.ErrNotExist }) == nil {
			t.Error("a master would start with none of its files")
		}
	})
}
