package report

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

var narrow = Style{width: 40, height: 6}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWrap(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"between words": {
			"  at 3.9:   master1.example.com, node1.example.com\n\nnext\n",
			"  at 3.9:   master1.example.com,\n    node1.example.com\n\nnext\n",
		},
		"a long path stays whole": {
			"Log: .okdup/logs/apply-20260301T020000Z-860785185.log and more",
			"Log:\n  .okdup/logs/apply-20260301T020000Z-860785185.log\n  and more",
		},
		"a command stays whole": {
			"To go back: okdup rollback --inventory hosts --limit n1.test",
			"To go back:\n  okdup rollback --inventory hosts --limit n1.test",
		},
		"a command ends with its clause": {
			"if it is stuck, end it: oc delete pod x; then wait for the next one",
			"if it is stuck, end it: oc delete pod x;\n  then wait for the next one",
		},
		"a command's quotes hold a clause": {
			"mend: ssh -F config n1 'rm /a; systemctl start b'",
			"mend:\n  ssh -F config n1 'rm /a; systemctl start b'",
		},
		"a quoted command": {
			"nothing approves them: run 'okdup approve --yes' daily",
			"nothing approves them: run\n  'okdup approve --yes' daily",
		},
		"okdup in a sentence": {
			"warning: okdup cannot reach all who have the certificate",
			"warning: okdup cannot reach all who have\n  the certificate",
		},
		"a question keeps its space": {
			"Run 38 steps on 2 hosts? Type yes to go on: ",
			"Run 38 steps on 2 hosts? Type yes to go\n  on: ",
		},
		"colour takes no room": {
			"\x1b[1mStopped:\x1b[0m this line has forty columns, no more",
			"\x1b[1mStopped:\x1b[0m this line has forty columns, no\n  more",
		},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, narrow.Wrap(c.text), c.want)
			same(t, narrow.Wrap(c.want), c.want)
			same(t, Style{}.Wrap(c.text), c.text)
		})
	}
}

func TestAWrappedFindingKeepsItsShape(t *testing.T) {
	findings := diag.Findings{{
		Check: "outage", Severity: diag.Info, Host: "a-rather-long-name.example.com",
		Message: "there is one master, so the API is down whenever it restarts", Fix: "give it a second replica and a second node",
	}}
	same(t, narrow.Findings(findings), `info [outage] on
      a-rather-long-name.example.com
  there is one master, so the API is
    down whenever it restarts
  fix: give it a second replica and a
       second node
`)
}

func TestProgressWraps(t *testing.T) {
	var b strings.Builder
	progress := &lineProgress{w: &b, style: narrow}
	progress.Show(diag.Event{Type: diag.Notice, Host: "n1", Message: "the host needs no reboot after all"})
	same(t, b.String()[len("00:00:00"):], "   n1: the host needs no reboot\n              after all\n")
}

func TestABusyLineLeavesRoomForItsSpinner(t *testing.T) {
	line := &busyLine{}
	progress := &liveProgress{lines: &lineProgress{style: narrow}, busy: map[string]*busyLine{"n1": line}}
	progress.say(diag.Event{Host: "n1", Step: "start-node", Message: "approve the node's certificate requests"})
	same(t, *line.text.Load(), "n1 start-node: approve the node's...")
}

func TestTablesFitTheTerminal(t *testing.T) {
	rows := [][]string{{"3.11", "it adds the repository, and says whether that works"}}
	same(t, Style{}.Table("UPDATE NOTE", rows), "UPDATE   NOTE\n3.11     it adds the repository, and says whether that works\n")
	same(t, narrow.Table("UPDATE NOTE", rows), `UPDATE  NOTE
3.11    it adds the repository, and says
        whether that works
`)
	rows = [][]string{{"node-config-compute", "True", "12", "11", "1"}, {"masters", "False", "3", "", ""}}
	same(t, narrow.Table("GROUP UPDATED NODES READY FAULTY", rows), `GROUP                UPDATED  NODES
node-config-compute  True     12
  ready: 11  faulty: 1
masters              False    3
`)
}

func TestOnlyWhatLeavesTheScreenIsRepeated(t *testing.T) {
	short, tall := strings.Repeat("line\n", 5), strings.Repeat("line\n", 6)
	same(t, narrow.Repeating(short, "again\n"), short)
	same(t, narrow.Repeating(tall, "again\n"), tall+"\nagain\n")
	same(t, Style{}.Repeating(tall, "again\n"), tall)
}
