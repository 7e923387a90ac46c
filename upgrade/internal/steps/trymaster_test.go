package steps

import (
	"testing"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// The real validation reads these variables, and refuses a provider whose secret is empty.
func TestTheTrialNeedsNoSecretFromTheEnvironment(t *testing.T) {
	h := &facts.Host{}
	h.Files = host.Files{
		facts.Sysconfig(h.APIUnit()): {Content: []byte("BIND=hunter2\n")},
		facts.MasterEnv:              {Content: []byte("GITHUB=hunter3\n")},
		facts.MasterConfig: {Content: []byte(`oauthConfig:
  identityProviders:
  - provider: {bindPassword: {env: BIND, keyFile: bind.key}}
  - provider: {clientSecret: {env: GITHUB}}
  - provider: {clientSecret: {env: NOWHERE}}
  - provider: {clientSecret: {env: "", file: secret}}
`)},
	}
	changes, err := BeforeMasterStops(Input{Host: h}, presentMasterConfig)
	if err != nil {
		t.Fatal(err)
	}
	tried, err := yamledit.Parse(changes[0].(change.TryMasterConfig).Config)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"0.provider.bindPassword":      "from-the-environment",
		"1.provider.clientSecret":      "from-the-environment",
		"2.provider.clientSecret.env":  "NOWHERE",
		"3.provider.clientSecret.file": "secret",
	} {
		if got := tried.Text(yamledit.At("oauthConfig.identityProviders." + key)); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}
