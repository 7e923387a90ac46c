package docker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"text/template"
	"time"
)

// render prints each row through a --format template.
func render[Row any](c *call, format string, rows ...Row) int {
	functions := template.FuncMap{"join": strings.Join, "json": func(value any) (string, error) {
		data, err := json.Marshal(value)
		return string(data), err
	}}
	parsed, err := template.New("").Funcs(functions).Parse(strings.NewReplacer(`\t`, "\t", `\n`, "\n").Replace(format) + "\n")
	var out bytes.Buffer
	for i := 0; err == nil && i < len(rows); i++ {
		err = parsed.Execute(&out, rows[i])
	}
	if err != nil {
		return c.p.Complain(1, "Template parsing error: %v", err)
	}
	c.p.Printf("%s", &out)
	return 0
}

// list prints rows as -q or --format ask, or else as a table.
func list[Row any](c *call, heading string, cells func(Row) []string, rows []Row) int {
	if c.Has("format", "q") {
		return render(c, c.Or("format", "{{.ID}}"), rows...)
	}
	table := tabwriter.NewWriter(c.p.Stdout, 20, 1, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(cells(row), "\t"))
	}
	return 0
}

func (c *call) shorten(id string) string {
	if c.Has("no-trunc") {
		return id
	}
	return strings.TrimPrefix(id, "sha256:")[:12]
}

type imageRow struct{ ID, Repository, Tag string }

func (c *call) listImages() int {
	var rows []imageRow
	for _, name := range c.Images() {
		image, repository := c.Image(name), repositoryOf(name)
		tag := name[len(repository)+1:]
		if byDigest(name) {
			tag = "<none>"
		}
		if image != nil && (len(c.Args) == 0 || Normalize(c.Args[0]) == name || Normalize(c.Args[0]+name[len(repository):]) == name) {
			rows = append(rows, imageRow{c.shorten("sha256:" + image.ID), repository, tag})
		}
	}
	return list(c, "REPOSITORY\tTAG\tIMAGE ID", func(r imageRow) []string { return []string{r.Repository, r.Tag, r.ID} }, rows)
}

type containerRow struct {
	ID, Image, Command, Status, Names, CreatedAt string
	labels                                       map[string]string
}

// Label serves templates such as {{.Label "name"}}.
func (r containerRow) Label(name string) string { return r.labels[name] }

func (c *Container) state() string {
	if c.Running() {
		return "running"
	}
	return "exited"
}

// passes applies --filter: every label must match, and any one value of each other key.
func (c *Container) passes(filters []string) (bool, error) {
	matched := map[string]bool{}
	for _, filter := range filters {
		key, value, _ := strings.Cut(filter, "=")
		label, wanted, exact := strings.Cut(value, "=")
		actual, labelled := c.Spec.Labels[label]
		ok, known := map[string]bool{"label": labelled && (!exact || actual == wanted), "name": strings.Contains(c.Spec.Name, value),
			"id": strings.HasPrefix(c.ID, value), "status": c.state() == value, "ancestor": Normalize(value) == Normalize(c.Spec.Image)}[key]
		if !known {
			return false, fmt.Errorf("invalid filter '%s'", key)
		}
		if key == "label" {
			key = filter
		}
		matched[key] = matched[key] || ok
	}
	for _, ok := range matched {
		if !ok {
			return false, nil
		}
	}
	return true, nil
}

func (c *call) ps() int {
	all := c.Has("a", "l", "n") || slices.ContainsFunc(c.Values("f"), func(filter string) bool { return strings.HasPrefix(filter, "status=") })
	var rows []containerRow
	for _, container := range slices.Backward(c.Containers()) {
		ok, err := container.passes(c.Values("f"))
		if err != nil {
			return c.p.Complain(1, "Error response from daemon: %v", err)
		}
		status := fmt.Sprintf("Up %d seconds", int(time.Since(container.Started).Seconds()))
		if !container.Running() {
			status = fmt.Sprintf("Exited (%d)", container.ExitCode())
		}
		if ok && (all || container.Running()) {
			rows = append(rows, containerRow{c.shorten(container.ID), container.Spec.Image, fmt.Sprintf("%.20q", strings.Join(container.main.Command(), " ")),
				status, container.Spec.Name, container.Started.UTC().Format("2006-01-02 15:04:05 -0700 MST"), container.Spec.Labels})
		}
	}
	if limit, err := strconv.Atoi(c.Or("n", "1")); c.Has("l", "n") && err == nil && limit >= 0 {
		rows = rows[:min(limit, len(rows))]
	}
	return list(c, "CONTAINER ID\tIMAGE\tCOMMAND\tSTATUS\tNAMES", func(r containerRow) []string {
		return []string{r.ID, r.Image, r.Command, r.Status, r.Names}
	}, rows)
}

// object is a document of the Docker API, which templates address by its JSON keys.
type object = map[string]any

func (c *call) describe(reference string) object {
	if container := c.container(reference); container != nil && c.Value("type") != "image" {
		return object{"Id": container.ID, "ID": container.ID, "Name": "/" + container.Spec.Name, "Image": "sha256:" + container.image.ID,
			"State":  object{"Status": container.state(), "Running": container.Running(), "ExitCode": container.ExitCode(), "Pid": container.main.PID, "StartedAt": container.Started.UTC().Format(time.RFC3339Nano)},
			"Config": object{"Image": container.Spec.Image, "Labels": container.Spec.Labels, "Env": container.env}}
	}
	if image := c.Image(reference); image != nil && c.Value("type") != "container" {
		id := "sha256:" + image.ID
		tags, digests := c.namesOf(image)
		return object{"Id": id, "ID": id, "RepoTags": tags, "RepoDigests": digests,
			"Config": object{"Labels": image.Labels, "Env": image.Env, "Entrypoint": image.Entrypoint, "Cmd": image.Cmd}}
	}
	return nil
}

func (c *call) inspect() (code int) {
	objects := []object{}
	for _, reference := range c.Args {
		if found := c.describe(reference); found != nil {
			objects = append(objects, found)
		} else {
			code = c.p.Complain(1, "Error: No such %s: %s", c.Or("type", "object"), reference)
		}
	}
	if c.Has("f") {
		return max(code, render(c, c.Value("f"), objects...))
	}
	data, _ := json.MarshalIndent(objects, "", "    ") // plain values always encode
	c.p.Printf("%s\n", data)
	return code
}

func (c *call) version() int {
	side := object{"Version": c.p.Version, "APIVersion": "1.26"}
	return render(c, c.Or("f", "Client:\n Version:         {{.Client.Version}}\n\nServer:\n Version:         {{.Server.Version}}"), object{"Client": side, "Server": side})
}

func (c *call) info() int {
	return render(c, c.Or("f", "Containers: {{.Containers}}\nImages: {{.Images}}\nServer Version: {{.ServerVersion}}\nStorage Driver: {{.Driver}}\nDocker Root Dir: {{.DockerRootDir}}"),
		object{"Containers": len(c.Containers()), "Images": len(c.Images()), "ServerVersion": c.p.Version, "Driver": "overlay2", "CgroupDriver": "systemd", "DockerRootDir": "/var/lib/docker"})
}
