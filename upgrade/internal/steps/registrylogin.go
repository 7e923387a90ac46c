package steps

import (
	"fmt"

	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// RegistryLogin writes the login files directly, since Docker 1.13's login takes a password only on its command line.
var RegistryLogin = Step{Name: "registry-login", Title: "Store the login for the images' registry",
	Only: func(h *settings.Host) bool { return h.Login != nil },
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.Login == nil || in.Done(h) {
			return nil, nil
		}
		registry := in.LoginRegistry(h)
		var changes []change.Change
		for _, path := range facts.LoginFiles {
			file, err := dockerauth.Parse(h.Files[path].Content)
			// The checks report a damaged file, which may hold other logins.
			if err != nil {
				continue
			}
			stored := file.Get(registry)
			if stored == h.EncodedLogin() || stored != "" && !h.Login.Replace {
				continue
			}
			content, err := file.With(registry, h.EncodedLogin())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			changes = append(changes, change.WriteFile{Path: path, Content: content, Mode: 0o600, Edits: []string{"set the login for " + registry}})
		}
		return changes, nil
	},
}
