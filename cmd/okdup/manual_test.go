package main

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := run(t.Context(), args, nil, &stdout, &stderr); code != exitDone {
		t.Fatalf("okdup %s: exit code %d\n%s", strings.Join(args, " "), code, &stderr)
	}
	return stdout.String()
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	const page = "../../docs/commands.md"
	want := printed(t, "manual", "-o", "markdown")
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified("docs/commands.md", "okdup manual", string(got), want); diff != "" {
		t.Errorf("%s\nRenew it: go test ./cmd/okdup -run CommandReference -update", diff)
	}
}

func TestManPageFormatsWithoutWarnings(t *testing.T) {
	if _, err := exec.LookPath("groff"); err != nil {
		t.Skip("groff is not installed")
	}
	var warnings bytes.Buffer
	groff := exec.CommandContext(t.Context(), "groff", "-man", "-ww", "-Tascii", "-P-cbou")
	groff.Stdin, groff.Stderr = strings.NewReader(printed(t, "manual")), &warnings
	page, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	for _, want := range []string{"okdup groups suggest\n", "-i, --inventory, --inventory-file FILE\n", "-K, --ask-become-pass\n", "EXIT STATUS\n"} {
		if !bytes.Contains(page, []byte(want)) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestCommandsInPlaceOfPlaybooksExist(t *testing.T) {
	page, err := os.ReadFile("../../docs/from-ansible.md")
	if err != nil {
		t.Fatal(err)
	}
	quoted := regexp.MustCompile("`okdup ([^`]+)`").FindAllSubmatch(page, -1)
	if len(quoted) == 0 {
		t.Fatal("the page names no command")
	}
	for _, match := range quoted {
		// The words are checked before the help is shown.
		printed(t, append(strings.Fields(string(match[1])), "--help")...)
	}
}
