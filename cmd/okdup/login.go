package main

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/upgrade"
)

const (
	longestPassword     = 4096
	largestPasswordFile = 1 << 20
)

func loginFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "login", Usage: "also log in as the test account `USER`, through every master"},
		&cli.StringFlag{Name: "login-password-file", Usage: "read that account's password from `FILE`", DefaultText: "ask", TakesFile: true},
	}
}

// testAccount is nil without --login.
func testAccount(c *cli.Context) (*upgrade.Account, error) {
	user := c.String("login")
	switch {
	case !c.IsSet("login") && c.IsSet("login-password-file"):
		return nil, usagef("--login-password-file needs --login USER")
	case !c.IsSet("login"):
		return nil, nil
	case user == "" || strings.Contains(user, ":"):
		return nil, usagef("--login takes a user's name alone; the password is asked for, or read from --login-password-file")
	}
	password, err := loginPassword(c, user)
	if err == nil && (password == "" || len(password) > longestPassword) {
		err = usagef("the password for --login must be one line of 1 to %d bytes", longestPassword)
	}
	return &upgrade.Account{User: user, Password: password}, err
}

func loginPassword(c *cli.Context, user string) (string, error) {
	if !c.IsSet("login-password-file") {
		if terminal := remote.Terminal(); terminal != nil {
			return terminal.Secret(c.Context, "Password of "+user+": ")
		}
		return "", usagef("--login needs a terminal; without one, give --login-password-file")
	}
	var text string
	file, err := os.Open(c.String("login-password-file"))
	if err == nil {
		defer file.Close()
		text, err = textfile.ReadFrom(file, largestPasswordFile)
	}
	if err != nil {
		return "", usagef("--login-password-file: %v", err)
	}
	line, _, _ := strings.Cut(text, "\n")
	return line, nil
}
