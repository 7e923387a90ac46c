package from39

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

func TestAConversionThatStoppedOnARetiredGateGoesOn(t *testing.T) {
	h := &facts.Host{Kubelet: &facts.Kubelet{ConfigPath: facts.BootstrapNodeConfig, Sysconfig: envfile.Parse([]byte("BOOTSTRAP_CONFIG_NAME=workers\n"))}}
	h.Files = host.Files{facts.BootstrapNodeConfig: {Content: []byte("kubeletArguments:\n  feature-gates: ['PVCProtection=true,HugePages=true']\n")}}
	changes, err := bootstrapNode.Changes(steps.Input{Host: h})
	if err != nil || len(changes) != 1 {
		t.Fatalf("%v, %v", changes, err)
	}
	mended := changes[0].(change.WriteFile).Content
	if strings.Contains(string(mended), "PVCProtection") || !strings.Contains(string(mended), "HugePages=true") {
		t.Errorf("the file becomes:\n%s", mended)
	}
	h.Files[facts.BootstrapNodeConfig] = host.File{Content: mended}
	if changes, err := bootstrapNode.Changes(steps.Input{Host: h}); err != nil || len(changes) > 0 {
		t.Errorf("the second time: %v, %v", changes, err)
	}
}
