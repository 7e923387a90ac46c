package oc

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/pflag"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// rolloutLatest refuses while the last rollout is still under way, as the real one does.
func rolloutLatest(s *session, _ *pflag.FlagSet) func([]string) error {
	return s.connected(func(args []string) error {
		if err := wantArguments(args, 1); err != nil {
			return err
		}
		if !strings.Contains(args[0], "/") {
			args = []string{api.DeploymentConfigs.Name, args[0]}
		}
		found, err := s.find(args, &selection{})
		if err != nil {
			return err
		}
		config := found[0]
		if resourceOf(config) != api.DeploymentConfigs {
			return fmt.Errorf("%s is not a deployment config", config.Name())
		} else if config.Bool("spec", "paused") {
			return fmt.Errorf("cannot deploy a paused deployment config %q", config.Name())
		}
		version := config.Int("status", "latestVersion")
		latest, err := s.get(api.ReplicationControllers, config.Namespace(), fmt.Sprintf("%s-%d", config.Name(), version))
		if err != nil && !api.IsNotFound(err) {
			return err
		}
		if phase := latest.Annotation("openshift.io/deployment.phase"); latest != nil && phase != "Complete" && phase != "Failed" {
			return fmt.Errorf("#%d is already in progress (%s)", version, phase)
		}
		request := api.Object{"apiVersion": config.Str("apiVersion"), "kind": "DeploymentRequest", "name": config.Name(), "latest": true, "force": true}
		_, err = s.do(http.MethodPost, pathOf(config)+"/instantiate", request)
		return s.announce(config, "rolled out", err)
	})
}
