package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func completed(words ...string) string {
	offers, files := complete(&cli.App{Commands: addVaultFlags(commands())}, words)
	var got []string
	if files {
		got = append(got, "FILES")
	}
	for _, o := range offers {
		got = append(got, o.word)
	}
	return strings.Join(got, " ")
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"app":                          "apply approve",
		"help ro":                      "rollback",
		"_":                            "",
		"lab d":                        "down",
		"lab se":                       "",
		"completion ":                  "bash zsh",
		"nonsense ":                    "",
		"plan --of":                    "--offline",
		"plan --vault-":                "--vault-password-file --vault-id",
		"version ":                     "--output --help",
		"plan -i ":                     "FILES",
		"plan -bKi ":                   "FILES",
		"plan -ihosts --off":           "--offline",
		"plan -e -i --off":             "--offline",
		"plan --forks ":                "",
		"plan -e ":                     "",
		"plan -o ":                     "text json markdown",
		"plan --output=m":              "markdown",
		"plan --output = m":            "markdown",
		"plan --output =":              "text json markdown",
		"plan --output = json --off":   "--offline",
		"apply --yes ":                 "FILES",
		"apply plan.json --phase ":     "prepare control-plane nodes",
		"lab up --release 3.1":         "3.10 3.11",
		"lab run --fault drain-blocke": "drain-blocked",
	} {
		if got := completed(strings.Split(line, " ")...); got != want {
			t.Errorf("okdup %s<tab>: got %q, want %q", line, got, want)
		}
	}
}

// checkOffers holds every offer to one line of the answer, which continues what was typed.
func checkOffers(t rapid.TB, words []string) {
	_, typed := splitAtCursor(words)
	offers, _ := complete(&cli.App{Commands: addVaultFlags(commands())}, words)
	seen := map[string]bool{}
	for _, o := range offers {
		if !strings.HasPrefix(o.word, typed) || o.word == "" || seen[o.word] || strings.ContainsAny(o.word+o.meaning, "\t\n") {
			t.Fatalf("%q offers %q", words, o)
		}
		seen[o.word] = true
	}
}

func TestCompletionOffersOnlyWhatContinuesTheWord(t *testing.T) {
	word := rapid.SampledFrom([]string{"", "-", "--", "=", "-=", "--=", "-o", "-bK", "-b-", "--output=", "help", "lab", "up", "plan", "apply", "p", "é"})
	seeded.Check(t, func(t *rapid.T) { checkOffers(t, rapid.SliceOfN(word, 0, 5).Draw(t, "words")) })
}

func FuzzCompletion(f *testing.F) {
	f.Add("plan -bKi hosts --output = j")
	f.Fuzz(func(t *testing.T, line string) { checkOffers(t, strings.Split(line, " ")) })
}
