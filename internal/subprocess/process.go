package subprocess

import (
	"strings"
	"sync"
	"time"
)

// pipeTimeout is how long a process's descendants may keep its output open after it exits.
const pipeTimeout = 500 * time.Millisecond

// process is a started command, in a process group of its own.
type process struct {
	group *processGroup
	// exited is closed once exitErr is set and all output has been copied.
	exited  chan struct{}
	exitErr error
}

// kill terminates the process and its descendants, and waits for the process.
func (p *process) kill() {
	p.group.kill()
	<-p.exited
}

// tailBuffer keeps the last maxTailBytes written to it. It is safe for concurrent use.
type tailBuffer struct {
	mutex sync.Mutex
	data  []byte
}

const maxTailBytes = 1000

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data = append(t.data, data[max(len(data)-maxTailBytes, 0):]...)
	t.data = t.data[max(len(t.data)-maxTailBytes, 0):]
	return len(data), nil
}

// drain returns the buffered text, and empties the buffer.
func (t *tailBuffer) drain() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := string(t.data)
	t.data = nil
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}
