package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/textfile"
)

const (
	maxPassword = 1 << 20
	// scriptTime leaves room for a script that asks for a passphrase of its own.
	scriptTime = 5 * time.Minute
)

// ReadPassword returns what a file holds or, if it is executable, prints. Its errors complete
// "the vault password file PATH ".
func ReadPassword(path, label string) (password []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist")
	case err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		password, err = runScript(path, label)
		password = bytes.Trim(password, "\r\n")
	default:
		if password, err = textfile.ReadBytes(path, maxPassword); err != nil {
			err = fmt.Errorf("cannot be read: %w", err)
		}
		password = bytes.Trim(password, " \t\n\r\v\f")
	}
	if err == nil && len(password) == 0 {
		err = errors.New("gives an empty password")
	}
	return password, err
}

func runScript(path, label string) ([]byte, error) {
	program, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), scriptTime)
	defer cancel()
	script := exec.CommandContext(ctx, program)
	if label != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
		script.Args = append(script.Args, "--vault-id", label)
	}
	var out passwordBuffer
	// An agent that the script starts may keep its output open.
	script.Stdin, script.Stdout, script.Stderr, script.WaitDelay = os.Stdin, &out, os.Stderr, time.Second
	err = script.Run()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case len(out) > maxPassword:
		return nil, errors.New("prints more than 1 MiB")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("did not end within %s", scriptTime)
	case ran:
		return nil, fmt.Errorf("failed with %w", exit)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return nil, fmt.Errorf("is executable, but cannot be run (%w); if it is no script, use chmod -x", err)
}

type passwordBuffer []byte

func (b *passwordBuffer) Write(data []byte) (int, error) {
	if *b = append(*b, data...); len(*b) > maxPassword {
		return 0, bytes.ErrTooLarge
	}
	return len(data), nil
}
