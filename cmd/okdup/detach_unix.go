//go:build unix

package main

import "syscall"

// detached gives a child a session of its own, so that it outlives the terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
