package master

import (
	"fmt"
	"strings"
)

// Config is a master's configuration, for the real-parts lab's stand-in.
type Config = config

// InvalidError is all that validation has found. The real program prints it as it is, and exits with 255.
type InvalidError struct {
	file     string
	problems []error
}

func (e *InvalidError) Error() string {
	lines := []string{"Invalid MasterConfig " + e.file}
	for _, problem := range e.problems {
		lines = append(lines, "  "+problem.Error())
	}
	return strings.Join(lines, "\n")
}

// LoadConfig reads and checks a master's configuration. read sees what the master's process sees.
func LoadConfig(file, release string, read func(string) ([]byte, error)) (*Config, error) {
	content, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("could not load config file %q due to an error: %w", file, err)
	}
	c, err := parseConfig(file, content)
	if err != nil {
		return nil, err
	}
	if problems := c.validate(release, read); len(problems) > 0 {
		return nil, &InvalidError{file, problems}
	}
	return c, nil
}

// Resolve makes a path from the configuration absolute.
func (c *config) Resolve(name string) string { return c.resolve(name) }
