package dispatch

import (
	"os/exec"
	"syscall"
)

// isolate keeps the console's Ctrl-C from the program, which might take it for a reason to answer early.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
