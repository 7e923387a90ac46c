package master

import "fmt"

// Config is a master's configuration, for the real-parts lab's stand-in.
type Config = config

// LoadConfig reads and checks a master's configuration. read sees what the master's process sees.
func LoadConfig(file string, read func(string) ([]byte, error)) (*Config, error) {
	content, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("could not load config file %q due to an error: %w", file, err)
	}
	c, err := parseConfig(file, content)
	if err != nil {
		return nil, err
	}
	if err := c.validate(read); err != nil {
		return nil, fmt.Errorf("Invalid MasterConfig %s\n%w", file, err) //nolint:staticcheck // the real program's words
	}
	return c, nil
}

// Resolve makes a path from the configuration absolute.
func (c *config) Resolve(name string) string { return c.resolve(name) }
