package systemd

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (c *call) cat() int {
	for _, name := range c.names {
		_, config := c.unit(name)
		if len(config.files) == 0 {
			return c.p.Complain(1, "No files found for %s.", name)
		}
		for i, file := range config.files {
			data, err := c.disk().ReadFile(file.path)
			if err != nil {
				return c.p.Complain(1, "Failed to cat %s: No such file or directory", file.path)
			}
			c.p.Printf("%s# %s\n%s", strings.Repeat("\n", min(i, 1)), file.path, data)
		}
	}
	return 0
}

// properties come in systemd's order, whatever order they were asked for in.
func (c *call) properties(name string) [][2]string {
	_, config := c.unit(name)
	status := c.Status(name)
	var paths []string
	for _, file := range config.files {
		paths = append(paths, file.path)
	}
	first := min(1, len(paths))
	var monotonic int64
	if !status.Since.IsZero() {
		monotonic = status.Since.Sub(c.booted).Microseconds()
	}
	return [][2]string{
		{"Type", config.kind()},
		{"Restart", cmp.Or(config.get("Service.Restart"), "no")},
		{"MainPID", strconv.Itoa(status.MainPID)},
		{"Result", status.Result},
		{"ExecMainStartTimestamp", timestamp(status.Since)},
		{"ExecMainPID", strconv.Itoa(status.LastPID)},
		{"ExecMainStatus", strconv.Itoa(status.ExitStatus)},
		{"Id", name},
		{"Names", name},
		{"Requires", strings.Join(config.list("Unit.Requires"), " ")},
		{"Wants", strings.Join(config.list("Unit.Wants"), " ")},
		{"After", strings.Join(config.list("Unit.After"), " ")},
		{"Description", cmp.Or(config.get("Unit.Description"), name)},
		{"LoadState", status.Load},
		{"ActiveState", status.Active},
		{"SubState", status.Sub},
		{"FragmentPath", strings.Join(paths[:first], "")},
		{"DropInPaths", strings.Join(paths[first:], " ")},
		{"UnitFileState", c.FileState(name)},
		{"ActiveEnterTimestamp", timestamp(status.Since)},
		{"ActiveEnterTimestampMonotonic", strconv.FormatInt(monotonic, 10)},
		{"NeedDaemonReload", map[bool]string{true: "yes", false: "no"}[c.changedOnDisk(name, config)]},
	}
}

func (c *call) show() int {
	wanted := strings.Split(strings.Join(c.options.Values("p"), ","), ",")
	for i, name := range c.names {
		if i > 0 {
			c.p.Println()
		}
		for _, property := range c.properties(name) {
			if slices.Contains(wanted, property[0]) || (!c.options.Has("p") && property[1] != "") {
				c.p.Printf("%s=%s\n", property[0], property[1])
			}
		}
	}
	return 0
}

func (c *call) status() (code int) {
	for _, name := range c.names {
		_, config := c.unit(name)
		status := c.Status(name)
		if status.Load == notFound && status.Active == inactive {
			code = c.p.Complain(4, "Unit %s could not be found.", name)
			continue
		}
		c.p.Printf("● %s - %s\n   Loaded: %s", name, cmp.Or(config.get("Unit.Description"), name), status.Load)
		if len(config.files) > 0 {
			c.p.Printf(" (%s; %s)", config.files[0].path, c.FileState(name))
		}
		c.p.Printf("\n   Active: %s (%s)\n", status.Active, status.Sub)
		if status.MainPID != 0 {
			c.p.Printf(" Main PID: %d\n", status.MainPID)
		}
		c.p.Println()
		entries := c.entries(name)
		for _, e := range entries[max(0, len(entries)-10):] {
			c.p.Printf("%s %s %s: %s\n", e.at.UTC().Format("Jan 02 15:04:05"), c.kernel.Hostname, e.source, e.text)
		}
		if status.Active != active {
			code = 3
		}
	}
	return code
}

func (c *call) listed() []string {
	return slices.DeleteFunc(c.Units(), func(name string) bool {
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
		return (c.names != nil && !slices.ContainsFunc(c.options.Args[1:], matches)) || !matches("*."+c.options.Or("t", "*"))
	})
}

func (c *call) listUnits() int {
	const row = "%-44s %-9s %-10s %-12s %s\n"
	if !c.options.Has("no-legend") {
		c.p.Printf(row, "UNIT", "LOAD", "ACTIVE", "SUB", "DESCRIPTION")
	}
	for _, name := range c.listed() {
		if status := c.Status(name); status.Active != inactive || c.options.Has("a") {
			_, config := c.unit(name)
			c.p.Printf(row, name, status.Load, status.Active, status.Sub, config.get("Unit.Description"))
		}
	}
	return 0
}

func (c *call) listUnitFiles() int {
	if !c.options.Has("no-legend") {
		c.p.Printf("%-44s %s\n", "UNIT FILE", "STATE")
	}
	for _, name := range c.listed() {
		if state := c.FileState(name); state != "" {
			c.p.Printf("%-44s %s\n", name, state)
		}
	}
	return 0
}
