package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/depth"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestMain(m *testing.M) {
	lab.SpareCPU()
	testscript.Main(m, map[string]func(){"okdup": main})
}

var startsLab = regexp.MustCompile(`(?m)^lab (up|faulty|at) |okdup lab (up|run) `)

// TestScripts runs testdata/script/*.txtar, where "exits N okdup ..." asserts an exact exit code,
// and "[!all] skip" is depth.Slow.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "fits": fits, "lab": labCommandInScripts, "steady": steady},
		Condition: func(condition string) (bool, error) {
			if condition != "all" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return depth.All(), nil
		},
		Setup: func(env *testscript.Env) error {
			script, err := os.ReadFile("testdata/script/" + strings.TrimPrefix(filepath.Base(env.WorkDir), "script-") + ".txtar")
			if err != nil {
				return err
			}
			if startsLab.Match(script) {
				depth.NeedsLab(env.T())
			}
			// Under the race detector every process would sleep for a second as it ends.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// The folder that holds okdup, for scripts that need a PATH with nothing else.
			env.Setenv("OKDUP_DIR", filepath.SplitList(env.Getenv("PATH"))[0])
			env.Values[labsKey{}] = &scriptLabs{byDir: map[string]*lab.Lab{}}
			if filepath.Base(env.WorkDir) == "script-vault" {
				return os.CopyFS(env.WorkDir, os.DirFS("../../inventory/testdata/vault"))
			}
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/clusters"))
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARGS...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

var unsteady = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d{8}T\d{6}(\.\d+)?Z(-\d+)?|\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d\d:\d\d:\d\d\b`), "TIME"},
	{regexp.MustCompile(`(content|sha256:) ?[0-9a-f]{12,}`), "$1 DIGEST"},
	{regexp.MustCompile(`(/[a-z-]+-[0-9]+)-[a-z0-9]{5}\b`), "$1-XXXXX"},
	{regexp.MustCompile(`\bcsr-[a-z0-9]{5} `), "csr-XXXXX "},
	{regexp.MustCompile(`(?m)^(Next certificate expiry: TIME \(in \d+ days\)), .*`), "$1, FILE on HOST"},
	{regexp.MustCompile(`which is \w+ old`), "which is AGE old"},
	{regexp.MustCompile(`revision \d+, \d+ keys`), "revision N, N keys"},
	{regexp.MustCompile(`\.db +\d+m +\d+ +\d+ +`), ".db   AGE   N   N   "},
	{regexp.MustCompile(`\| Lab \| \w+`), "| Lab | ID"},
}

// steady makes "stdout" or "stderr" the new stdout, without what differs from run to run.
func steady(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(args[0]), ts.Getenv("WORK"), "WORK")
	for _, u := range unsteady {
		text = u.pattern.ReplaceAllString(text, u.with)
	}
	fmt.Fprint(ts.Stdout(), text)
}
