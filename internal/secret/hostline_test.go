package secret

import (
	"strings"
	"testing"
)

var inventoryLines = map[string]string{
	"n1 ansible_ssh_pass=hunter2 openshift_node_group_name=a": "n1 ansible_ssh_pass=<hidden> openshift_node_group_name=a",
	`n[1:3] a=1 ansible_become_pass="hunter2 b=c" d='e f'`:    "n[1:3] a=1 ansible_become_pass=<hidden> d='e f'",
	`n1 ansible_ssh_pass=hunter2\ b=c d=e # was hunter1`:      "n1 ansible_ssh_pass=<hidden> d=e # <hidden>",
	"n1 ansible_ssh_pass=hunter#2 a=b":                        "n1 ansible_ssh_pass=<hidden>",
	"ansible_ssh_pass=hunter2 a=b":                            "ansible_ssh_pass=<hidden>",
	"password: a=b":                                           "password: <hidden>",
	"password: |\n  hunter2 a=b":                              "password: |\n  <hidden>",
}

func TestMaskInventoryKeepsAHostsOtherVariables(t *testing.T) {
	for text, want := range inventoryLines {
		if got := MaskInventory(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzMaskInventory(f *testing.F) {
	for text := range inventoryLines {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "horse", "")
		got := MaskInventory(text + "\nn1 ansible_ssh_pass=correct-horse a=b")
		if strings.Contains(got, "correct-horse") || strings.Count(got, "\n") != strings.Count(text, "\n")+1 {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
