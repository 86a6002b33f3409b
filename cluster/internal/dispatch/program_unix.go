//go:build unix

package dispatch

import (
	"os/exec"
	"syscall"
)

// isolate keeps the terminal's Ctrl-C from the program, which might take it for a reason to answer early.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
