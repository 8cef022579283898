//go:build slurm && linux

package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// clusterConfig is a node of two cores, without cgroups. Its daemons listen only
// at the address of the host's name.
const clusterConfig = `ClusterName=test
SlurmctldHost=$HOST(127.0.0.1)
SlurmctldPort=$CONTROLLER_PORT
SlurmdPort=$NODE_PORT
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$USER
SlurmdUser=$USER
AuthInfo=socket=$STATE/munge.socket
StateSaveLocation=$STATE
SlurmdSpoolDir=$STATE/spool
SlurmctldPidFile=$STATE/slurmctld.pid
SlurmdPidFile=$STATE/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$HOST NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=short Nodes=ALL Default=YES State=UP
`

// startCluster starts a Slurm of its own, points the clients at it, and stops it
// when the test ends.
func startCluster(t *testing.T) {
	// Not t.TempDir: the path of a socket must be short.
	state, err := os.MkdirTemp("", "slurm")
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, os.RemoveAll(state)) })
	requireNoError(t, os.Chmod(state, 0o755)) // munged requires this mode for its socket's directory
	me, err := user.Current()
	requireNoError(t, err)
	values := map[string]string{
		"HOST": getLoopbackHost(t), "USER": me.Username, "STATE": state, "CONTROLLER_PORT": findFreePort(t), "NODE_PORT": findFreePort(t),
	}
	config, key := filepath.Join(state, "slurm.conf"), filepath.Join(state, "munge.key")
	requireNoError(t, os.WriteFile(config, []byte(os.Expand(clusterConfig, func(name string) string { return values[name] })), 0o644))
	requireNoError(t, os.WriteFile(key, []byte(rand.Text()+rand.Text()), 0o600))
	t.Setenv("SLURM_CONF", config)
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")

	socket := filepath.Join(state, "munge.socket")
	startDaemon(t, "munged", "--foreground", "--key-file="+key, "--socket="+socket,
		"--pid-file="+filepath.Join(state, "munged.pid"), "--seed-file="+filepath.Join(state, "munged.seed"))
	waitUntil(t, "munged", 50*time.Millisecond, func() bool { return fileExists(socket) })
	startDaemon(t, "slurmctld", "-D")
	startDaemon(t, "slurmd", "-D")
	waitUntil(t, "the node", 200*time.Millisecond, func() bool {
		out, _ := exec.Command("sinfo", "--noheader", "--format=%T").Output() // it fails until the controller is up
		return strings.TrimSpace(string(out)) == "idle"
	})
	t.Cleanup(func() {
		runClient(t, "scancel", "--user="+me.Username)
		waitForEmptyQueue(t)
	})
}

// getLoopbackHost returns the host's short name, if the daemons would stay on loopback.
func getLoopbackHost(t *testing.T) string {
	host, err := os.Hostname()
	requireNoError(t, err)
	addresses, err := net.LookupIP(host)
	requireNoError(t, err)
	for _, address := range addresses {
		if address.To4() != nil && !address.Equal(net.IPv4(127, 0, 0, 1)) {
			t.Fatalf("Slurm would listen at %s; map %s to 127.0.0.1 in /etc/hosts", address, host)
		}
	}
	short, _, _ := strings.Cut(host, ".")
	return short
}

func findFreePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	requireNoError(t, listener.Close())
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func startDaemon(t *testing.T, name string, args ...string) {
	var log strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // even if the test is killed
	requireNoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended, and then its log says why
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", name, &log)
		}
	})
}

// runClient runs one of Slurm's commands, and returns what it printed.
func runClient(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

func waitForEmptyQueue(t *testing.T) {
	t.Helper()
	waitUntil(t, "the queue to empty", 200*time.Millisecond, func() bool { return runClient(t, "squeue", "--noheader") == "" })
}
