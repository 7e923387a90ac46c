// Package cloud simulates how a master or a kubelet starts its cloud provider.
package cloud

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

var namedFile = regexp.MustCompile(`(?m)^\s*(?:ca-file\s*=|aadClientCertPath:)\s*"?([^"\s]+)`)

// Start fails unless the process can see all that the provider reads. With no provider it does nothing.
func Start(p *proc.Process, c *blueprint.Cluster, provider, configFile string) error {
	if provider == "" {
		return nil
	}
	if err := start(p, c, provider, configFile); err != nil {
		return fmt.Errorf("could not init cloud provider %q: %w", provider, err)
	}
	return nil
}

func start(p *proc.Process, c *blueprint.Cluster, provider, configFile string) error {
	if provider != c.CloudProvider {
		return errors.New("this machine is no instance of that cloud")
	}
	files := []string{p.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), p.Getenv("AWS_CA_BUNDLE")}
	if configFile != "" {
		config, err := p.FS.ReadFile(configFile)
		if err != nil {
			return fmt.Errorf("couldn't open cloud provider configuration: %w", err)
		}
		for _, match := range namedFile.FindAllStringSubmatch(string(config), -1) {
			files = append(files, match[1])
		}
	}
	for _, file := range files {
		if _, err := p.FS.ReadFile(file); file != "" && err != nil {
			return err
		}
	}
	if keys := c.AWSKeys; keys.ID != "" && (p.Getenv("AWS_ACCESS_KEY_ID") != keys.ID || p.Getenv("AWS_SECRET_ACCESS_KEY") != keys.Secret) {
		return errors.New("NoCredentialProviders: no valid providers in chain")
	}
	return nil
}
