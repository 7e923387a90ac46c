// Package hook reads the operator's upgrade hooks, and runs those that are Ansible tasks.
package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/internal/pyvalue"
)

const maxSize = 1 << 20

// File is a script, or a list of Ansible tasks.
type File struct {
	Path, Digest string
	// Interpreter is what a script's #! line names. It is empty for tasks.
	Interpreter []string
	Content     []byte
	// Asks is set if a task waits for the operator's answer.
	Asks bool
	// Fact is the first of openshift-ansible's own facts that the tasks use, if any.
	Fact string
	// Fault is nil if the file can be run.
	Fault *Fault
}

// Fault is why a file cannot be run. Problem continues a sentence that begins with "the file ".
type Fault struct {
	// Line is 0 for the whole file.
	Line         int
	Problem, Fix string
}

// IsTasks reports whether Ansible has to run the file.
func (f *File) IsTasks() bool { return f.Fault == nil && len(f.Interpreter) == 0 }

// Program is what a host must have to run the script.
func (f *File) Program() string {
	if len(f.Interpreter) > 1 && path.Base(f.Interpreter[0]) == "env" {
		return f.Interpreter[1]
	}
	return f.Interpreter[0]
}

// Read never fails: a file that cannot be run has a Fault.
func Read(name string) *File {
	content, err := readRegular(name)
	if err != nil {
		return &File{Path: name, Fault: &Fault{0, "cannot be read: " + localfile.Reason(err), "give the path of a script or task file on this machine"}}
	}
	return parse(name, content)
}

func readRegular(name string) ([]byte, error) {
	// Opening a pipe would block.
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return content, err
}

var templateStart = regexp.MustCompile(`\{[{%#]`)

func parse(name string, content []byte) *File {
	f := &File{Path: name, Content: content, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(content))}
	text := string(content)
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case strings.HasPrefix(strings.TrimPrefix(first, "\ufeff"), "#!") && !strings.Contains(first, "ansible-playbook"):
		f.Fault = f.readScript(first)
	case templateStart.MatchString(name):
		f.Fault = &Fault{0, "has a name that Ansible would take for a template", "rename it"}
	case !strings.HasPrefix(text, "$ANSIBLE_VAULT;"):
		f.Fault = f.readTasks(text)
	}
	return f
}

// readScript splits the #! line as Linux does: a program, and at most one argument.
func (f *File) readScript(first string) *Fault {
	line, clean := strings.CutPrefix(first, "#!")
	if !clean || strings.Contains(line, "\r") {
		return &Fault{1, "has Windows line ends or a byte-order mark, with which no host can run it", "convert it, as with dos2unix"}
	}
	line = strings.Trim(line, " \t")
	if !path.IsAbs(line) || strings.ContainsRune(line, 0) {
		return &Fault{1, "names no program after its #!", "start it with a line such as #!/bin/bash"}
	}
	f.Interpreter = []string{line}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		f.Interpreter = []string{line[:end], strings.TrimLeft(line[end:], " \t")}
	}
	return nil
}

// factName matches what openshift-ansible's facts role sets.
const factName = `\b(openshift\.(?:common|master|node|etcd|docker)\.\w+)`

var (
	// Neither matches a host such as openshift.master.example.com, which is outside templates, or in quotes.
	factInTemplate  = regexp.MustCompile(`\{[{%][^}]*?` + factName)
	factInCondition = regexp.MustCompile(`^(?:[^'"]|'[^']*'|"[^"]*")*?` + factName)
	// conditionKeys take expressions without braces.
	conditionKeys = []string{"when", "until", "changed_when", "failed_when", "that", "var"}
)

// noteFact looks at one part of the tasks, and reports whether a fact has been found.
func (f *File) noteFact(part pyvalue.Value) bool {
	by := func(pattern *regexp.Regexp) func(pyvalue.Value) bool {
		return func(text pyvalue.Value) bool {
			if text.Kind() != pyvalue.String {
				return false
			}
			if match := pattern.FindStringSubmatch(text.String()); match != nil {
				f.Fact = match[1]
			}
			return f.Fact != ""
		}
	}
	return by(factInTemplate)(part) || slices.ContainsFunc(conditionKeys, func(key string) bool {
		condition, _ := part.Get(key)
		return condition.Contains(by(factInCondition))
	})
}

func (f *File) readTasks(text string) *Fault {
	const either = "start a script with a line such as #!/bin/bash; write Ansible tasks as a YAML list"
	document, err := pyvalue.ParseDocument(text)
	if problem, ok := errors.AsType[*pyvalue.DocumentError](err); ok {
		return &Fault{problem.Line, "is neither a script nor YAML: " + problem.Reason, either}
	}
	tasks := document.Value
	if tasks.Kind() == pyvalue.None {
		return &Fault{0, "is empty", "remove the variable if there is nothing to run"}
	}
	if !tasks.IsSequence() || slices.ContainsFunc(tasks.Items(), func(task pyvalue.Value) bool { return task.Kind() != pyvalue.Dict }) {
		return &Fault{1, "is neither a script nor a list of Ansible tasks", either}
	}
	for _, task := range tasks.Items() {
		for key := range task.All() {
			if key.String() == "hosts" || strings.HasSuffix(key.String(), "import_playbook") {
				return &Fault{key.Line(), "is a playbook, and a hook is only a list of tasks", "keep just what is under tasks:"}
			}
		}
	}
	f.Asks = slices.ContainsFunc(tasks.Items(), asks)
	tasks.Contains(f.noteFact)
	return nil
}

var timedPause = regexp.MustCompile(`'(?:seconds|minutes)':|\b(?:seconds|minutes)=`)

// asks reports whether a task, or one in its block, is a pause that only the operator ends.
func asks(task pyvalue.Value) bool {
	return slices.ContainsFunc(task.Entries(), func(e pyvalue.Entry) bool {
		switch e.Key.String() {
		case "block", "rescue", "always":
			return slices.ContainsFunc(e.Value.Items(), asks)
		case "pause", "ansible.builtin.pause":
			args, _ := task.Get("args")
			return !timedPause.MatchString(e.Value.Repr() + args.Repr())
		}
		return false
	})
}
