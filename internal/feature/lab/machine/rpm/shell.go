package rpm

import (
	"io"
	"strings"
)

// shell is "yum shell", where several requests make one transaction. It keeps a trap: unless
// shell_exit_status is "?", it succeeds whatever became of them.
func (y *yumRun) shell() int {
	var script []byte
	var err error
	if len(y.names) > 0 {
		script, err = y.p.FS.ReadFile(y.names[0])
	} else {
		script, err = io.ReadAll(y.p.Stdin)
	}
	if err != nil {
		return y.p.Complain(1, "Error: %v", err)
	}
	status := 0
	for line := range strings.Lines(string(script)) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if words[0] == "exit" || words[0] == "quit" {
			break
		}
		switch command, verb := strings.Join(words, " "), y.verbs()[words[0]]; {
		case command == "run" || command == "ts run" || command == "transaction run":
			y.gathering = false
			status = y.commit("Nothing to do")
			y.solver = newSolver(y.snapshot(), y.available)
		case verb == nil || words[0] == "shell":
			status = y.p.Complain(1, "No such command: %s", words[0])
		default:
			y.names, y.gathering = words[1:], true
			status = verb()
		}
	}
	if y.repos.main.values["shell_exit_status"] != "?" {
		return 0
	}
	return status
}
