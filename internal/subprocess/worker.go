package subprocess

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// startupTimeout bounds the active time until a worker's greeting.
	startupTimeout = 5 * time.Minute
	// exitTimeout is how long a worker has to exit once its standard input closes.
	exitTimeout = 500 * time.Millisecond
	// maxLineBytes holds two signals of the longest record, at 25 bytes per value.
	maxLineBytes = 512 << 20
)

// worker is a process that implements the worker protocol. It serves one request at a time.
type worker struct {
	*process
	stdin *os.File
	// messages receives the lines of standard output that start with "{". It is
	// closed when the output ends, after scanErr is set.
	messages chan []byte
	scanErr  error
	// log receives all other output.
	log          tailBuffer
	greeting     Greeting
	requestCount int
}

func (w *worker) scanOutput(stdout *io.PipeReader) {
	defer close(w.messages)
	defer func() { _ = stdout.Close() }()
	scanner := bufio.NewScanner(stdout)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		if line := scanner.Bytes(); bytes.HasPrefix(line, []byte("{")) {
			w.messages <- bytes.Clone(line)
		} else {
			fmt.Fprintf(&w.log, "%s\n", line)
		}
	}
	w.scanErr = scanner.Err()
}

// receive waits for the next message, and passes it to decode.
func (w *worker) receive(ctx context.Context, decode func(line []byte) error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case line, isOpen := <-w.messages:
		switch {
		case isOpen:
			return decode(line)
		case w.scanErr != nil:
			return w.scanErr
		case w.exitErr != nil:
			return w.exitErr
		}
		return errors.New("it exited without writing a message")
	}
}

// exchange sends a request and reads its response. After an error the worker is unusable.
func (w *worker) exchange(ctx context.Context, request, response Message) error {
	w.requestCount++
	request.getHeader().ID = w.requestCount
	line, err := json.Marshal(request)
	if err != nil {
		return err
	}
	// The write blocks if the worker hangs, and fails if it has exited. receive reports both.
	go func() { _, _ = w.stdin.Write(append(line, '\n')) }()
	if err := w.receive(ctx, func(line []byte) error { return decodeMessage(line, response) }); err != nil {
		return err
	}
	if id := response.getHeader().ID; id != w.requestCount {
		return fmt.Errorf(`the response has "id": %d, expected %d`, id, w.requestCount)
	}
	return nil
}

func (w *worker) hasExited() bool {
	select {
	case <-w.exited:
		return true
	default:
		return false
	}
}

// shutDown lets the worker exit at the end of its input, and then kills its process group.
func (w *worker) shutDown() {
	_ = w.stdin.Close()
	select {
	case <-w.exited:
	case <-time.After(exitTimeout):
	}
	w.kill()
}

// kill terminates the worker, and waits until its log is complete.
func (w *worker) kill() {
	w.group.kill()
	_ = w.stdin.Close()
	for line := range w.messages {
		fmt.Fprintf(&w.log, "%.100s\n", line)
	}
	<-w.exited
}
