//go:build unix

package subprocess

import (
	"os/exec"
	"sync"
	"syscall"
)

// watchdogScript kills its process group when its standard input closes. Only this
// program holds the other end of that pipe, so the group is killed when it exits, even by SIGKILL.
// It ignores SIGHUP, which the kernel sends to an orphaned group that has a stopped member.
const watchdogScript = `trap '' HUP; read -r line; kill -s KILL 0`

// processGroup holds a command and its descendants. Its leader is a watchdog.
type processGroup struct {
	watchdog *exec.Cmd
	stopOnce sync.Once
}

func startInGroup(cmd *exec.Cmd) (*processGroup, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil { // open until watchdog.Wait
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	group := &processGroup{watchdog: watchdog}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		group.kill()
		return nil, err
	}
	return group, nil
}

// kill terminates every member of the group.
func (g *processGroup) kill() { g.stop(-g.watchdog.Process.Pid) }

// close terminates the watchdog only, so a server that the command started keeps running.
func (g *processGroup) close() { g.stop(g.watchdog.Process.Pid) }

// stop signals at most once, since the ID can be reused after the watchdog is reaped.
func (g *processGroup) stop(target int) {
	g.stopOnce.Do(func() {
		_ = syscall.Kill(target, syscall.SIGKILL) // fails only if no process is left
		_ = g.watchdog.Wait()                     // reports that signal
	})
}
