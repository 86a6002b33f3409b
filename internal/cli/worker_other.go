//go:build !windows

package cli

import (
	"os"
	"syscall"
)

// become gives this process to another program, so that whoever stops the one stops the other.
func become(command []string) error { return syscall.Exec(command[0], command, os.Environ()) }
