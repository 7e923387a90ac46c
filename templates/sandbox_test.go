package templates_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/templates"
)

// sandbox runs a rendered script in real bash. Its absolute paths are moved
// under a temporary directory, and its PATH holds only stubs and text tools.
type sandbox struct {
	t    *testing.T
	root string
	env  []string
}

var hostPath = regexp.MustCompile(`(?m)(^|[^\w.}*-])(/(?:etc|var|tmp|usr|opt|host|sbin)/)`)

func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	t.Parallel()
	s := &sandbox{t: t, root: t.TempDir()}
	s.write("/tmp/calls", "")
	s.write("/bin/.keep", "")
	for _, tool := range strings.Fields("bash awk base64 cat cmp cp cut grep head ls md5sum mkdir mktemp mv rm sed sort tail touch tr") {
		path, err := exec.LookPath(tool)
		if err != nil {
			t.Skipf("running the scripts needs %s", tool)
		}
		if err := os.Symlink(path, s.root+"/bin/"+tool); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *sandbox) relocate(text string) string {
	return hostPath.ReplaceAllString(text, "${1}"+s.root+"${2}")
}

func (s *sandbox) write(path, content string) {
	s.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.root+path), 0o755), os.WriteFile(s.root+path, []byte(content), 0o644)); err != nil {
		s.t.Fatal(err)
	}
}

const noFile = "(no file)"

func (s *sandbox) read(path string) string {
	content, err := os.ReadFile(s.root + path)
	if err != nil {
		return noFile
	}
	return strings.ReplaceAll(string(content), s.root, "")
}

// stub adds a program that records its arguments and then runs body. Another
// process writes it: a file that this one had open could be "text file busy".
func (s *sandbox) stub(path, body string) {
	s.t.Helper()
	if !filepath.IsAbs(path) {
		path = "/bin/" + path
	}
	s.write(path+".source", "#!"+s.root+"/bin/bash\n"+`echo "${0##*/} $*" >>`+s.root+"/tmp/calls\n"+s.relocate(body)+"\n")
	install := exec.Command("bash", "-c", `rm -f "$0" && cp "$0.source" "$0" && chmod +x "$0"`, s.root+path)
	if out, err := install.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
}

func (s *sandbox) run(script string, args ...string) (output string, code int) {
	s.t.Helper()
	s.write("/tmp/calls", "")
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", append([]string{"-c", s.relocate(script), "script"}, args...)...)
	command.Env = []string{"PATH=" + s.root + "/bin", "TMPDIR=" + s.root + "/tmp"}
	for _, setting := range s.env {
		command.Env = append(command.Env, s.relocate(setting))
	}
	var out bytes.Buffer
	command.Stdout, command.Stderr = &out, &out
	if err := command.Run(); command.ProcessState == nil || ctx.Err() != nil {
		s.t.Fatalf("%v: %s", err, &out)
	}
	return strings.ReplaceAll(out.String(), s.root, ""), command.ProcessState.ExitCode()
}

func (s *sandbox) wantExit(want int, script string, args ...string) string {
	s.t.Helper()
	output, code := s.run(script, args...)
	if code != want {
		s.t.Fatalf("exit %d, want %d\n%s\ncalls:\n%s", code, want, output, s.read("/tmp/calls"))
	}
	return output
}

func (s *sandbox) wantFile(path, want string) {
	s.t.Helper()
	if got := s.read(path); got != want {
		s.t.Errorf("%s is %q, want %q", path, got, want)
	}
}

// wantCalls compares the last run's calls of stubs that start with prefix.
func (s *sandbox) wantCalls(prefix string, want ...string) {
	s.t.Helper()
	var got []string
	for line := range strings.Lines(s.read("/tmp/calls")) {
		if strings.HasPrefix(line, prefix) {
			got = append(got, strings.TrimSuffix(line, "\n"))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("calls of %q (-want +got):\n%s", prefix, diff)
	}
}

type execAction struct{ Exec struct{ Command []string } }

type podSpec struct {
	Containers []struct {
		Command, Args []string
		Env           []struct{ Name, Value string }
		Lifecycle     struct{ PreStop execAction }
		VolumeMounts  []struct {
			Name, MountPath string
			ReadOnly        bool
		}
	}
	Volumes []struct {
		Name     string
		HostPath struct{ Path string }
	}
}

func (p podSpec) script() string {
	words := append(p.Containers[0].Command, p.Containers[0].Args...)
	return words[len(words)-1]
}

func staticPod(file templates.File) podSpec {
	var pod struct{ Spec podSpec }
	return must(&pod, yaml.Unmarshal(file.Content, &pod)).Spec
}

// podOf returns the pod template of the DaemonSet with that name.
func podOf(objects []templates.Object, name string) podSpec {
	for _, object := range objects {
		if object.Name == name && object.APIVersion == "apps/v1" {
			var owner struct {
				Spec struct{ Template struct{ Spec podSpec } }
			}
			return must(&owner, json.Unmarshal(object.JSON, &owner)).Spec.Template.Spec
		}
	}
	panic("no pod template named " + name)
}

func contentOf(files []templates.File, name string) string {
	for _, file := range files {
		if filepath.Base(file.Path) == name {
			return string(file.Content)
		}
	}
	panic("no file named " + name)
}
