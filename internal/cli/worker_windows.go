package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// become runs another program to its end, since Windows cannot replace a process. The console sends Ctrl-C to both.
func become(command []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	process := exec.Command(command[0], command[1:]...)
	process.Stdout, process.Stderr = os.Stdout, os.Stderr
	err := process.Run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit(failed.ExitCode())
	}
	return err
}
