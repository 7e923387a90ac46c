package systemd

import (
	"errors"
	"io/fs"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

func (m *Manager) disk() *vfs.FS { return m.kernel.FS.As(m.by) }

func (m *Manager) wantsLinks(name string) []string {
	var links []string
	for _, pattern := range []string{"/*.wants", "/*.requires"} {
		for _, dir := range m.disk().Glob(adminDir + pattern) {
			links = append(links, m.disk().Glob(dir+"/"+name)...)
		}
	}
	return links
}

// FileState is what systemctl is-enabled prints, or "" for a unit with no file.
func (m *Manager) FileState(name string) string {
	c := readConfig(m.disk(), fullName(name))
	switch {
	case c.load == notFound:
		return ""
	case c.load == masked:
		return masked
	case len(m.wantsLinks(fullName(name))) > 0:
		return "enabled"
	case len(c.list("Install.WantedBy", "Install.RequiredBy")) == 0:
		return "static"
	}
	return "disabled"
}

// Enable links a unit into the targets that want it. Like disable, mask and unmask, it also reloads.
func (m *Manager) Enable(name string) error {
	name = fullName(name)
	c := readConfig(m.disk(), name)
	switch c.load {
	case notFound:
		return errors.New("No such file or directory") //nolint:staticcheck // systemctl's words
	case masked:
		return errors.New("Cannot send after transport endpoint shutdown") //nolint:staticcheck // systemctl's words
	}
	defer m.Reload()
	for key, suffix := range map[string]string{"Install.WantedBy": ".wants/", "Install.RequiredBy": ".requires/"} {
		for _, target := range c.list(key) {
			link := adminDir + "/" + target + suffix + name
			if m.disk().Exists(link) {
				continue
			}
			if err := m.disk().Put(vfs.Link(link, c.files[0].path)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Manager) disable(name string) error {
	links := m.wantsLinks(name)
	if len(links) == 0 && m.FileState(name) == "" {
		return errors.New("No such file or directory") //nolint:staticcheck // systemctl's words
	}
	defer m.Reload()
	for _, link := range links {
		if err := m.disk().Remove(link); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) isMaskLink(name string) bool {
	target, _ := m.disk().Readlink(adminDir + "/" + name)
	return target == "/dev/null"
}

// mask fails where the unit's own file is in /etc, as the link would replace it.
func (m *Manager) mask(name string) error {
	if m.isMaskLink(name) {
		return nil
	}
	err := m.disk().Symlink("/dev/null", adminDir+"/"+name)
	if errors.Is(err, fs.ErrExist) {
		return errors.New("Invalid argument") //nolint:staticcheck // systemctl's words
	}
	m.Reload()
	return err
}

func (m *Manager) unmask(name string) error {
	defer m.Reload()
	if !m.isMaskLink(name) {
		return nil
	}
	return m.disk().Remove(adminDir + "/" + name)
}
