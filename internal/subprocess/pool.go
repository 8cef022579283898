package subprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"montecarlo/internal/activetime"
)

// pool holds the workers of a program. It grows to the number of concurrent requests.
type pool struct {
	mutex sync.Mutex
	idle  []*worker
	// workerCount includes the busy workers and the starting ones.
	workerCount      int
	reservationCount int
	// greeting is that of the last worker to start, or nil.
	greeting *Greeting
}

// Reserve ensures that a worker is ready for the caller's requests until it calls
// release, so that start-up can be left out of their time. It does nothing for the file protocol.
func (p *Program) Reserve(ctx context.Context) (release func(), err error) {
	if !p.IsPersistent() {
		return func() {}, nil
	}
	workers := &p.workers
	release = sync.OnceFunc(func() { workers.withLock(func() { workers.reservationCount-- }) })
	var needsWorker bool
	workers.withLock(func() {
		workers.reservationCount++
		if needsWorker = workers.workerCount < workers.reservationCount; needsWorker {
			workers.workerCount++
		}
	})
	if needsWorker {
		w, err := p.startWorker(ctx)
		if workers.releaseWorker(w); err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// GetGreeting returns what the program's workers declare. It starts one if none has been started.
func (p *Program) GetGreeting(ctx context.Context) (Greeting, error) {
	var greeting *Greeting
	if p.workers.withLock(func() { greeting = p.workers.greeting }); greeting != nil {
		return *greeting, nil
	}
	w, err := p.acquireWorker(ctx)
	if err != nil {
		return Greeting{}, err
	}
	defer p.workers.releaseWorker(w)
	return w.greeting, nil
}

// Call sends a request to a worker, and decodes its response. A crash, a timeout or a
// malformed response fails this call only: the next one gets a new worker.
func (p *Program) Call(ctx context.Context, request, response Message) error {
	w, err := p.acquireWorker(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := activetime.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	w.log.drain()
	if err := w.exchange(ctx, request, response); err != nil {
		w.kill()
		p.workers.releaseWorker(nil)
		return p.finishRequest(err, w.log.drain())
	}
	p.workers.releaseWorker(w)
	if reason := response.getHeader().Error; reason != "" {
		var tail tailBuffer
		_, _ = tail.Write([]byte(reason))
		err = errors.New(tail.drain())
	}
	return p.finishRequest(err, "")
}

// Close stops the idle workers. A later request starts a new one.
func (p *Program) Close() {
	var stopping sync.WaitGroup
	p.workers.withLock(func() {
		for _, w := range p.workers.idle {
			stopping.Go(w.shutDown)
		}
		p.workers.workerCount -= len(p.workers.idle)
		p.workers.idle = nil
	})
	stopping.Wait()
}

// acquireWorker returns an idle worker, or else a new one. The caller must pass it to releaseWorker.
func (p *Program) acquireWorker(ctx context.Context) (w *worker, err error) {
	workers := &p.workers
	workers.withLock(func() {
		if last := len(workers.idle) - 1; last >= 0 {
			w, workers.idle = workers.idle[last], workers.idle[:last]
		} else {
			workers.workerCount++
		}
	})
	if w != nil && !w.hasExited() {
		return w, nil
	}
	if w != nil {
		w.kill()
	}
	if w, err = p.startWorker(ctx); err != nil {
		workers.releaseWorker(nil)
	}
	return w, err
}

// releaseWorker makes a worker idle. nil stands for a worker that was killed or did not start.
func (p *pool) releaseWorker(w *worker) {
	p.withLock(func() {
		if w == nil {
			p.workerCount--
		} else {
			p.idle, p.greeting = append(p.idle, w), &w.greeting
		}
	})
}

// withLock calls change with the mutex held.
func (p *pool) withLock(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}

// startWorker starts a process, and waits for its greeting.
func (p *Program) startWorker(ctx context.Context) (*worker, error) {
	ctx, cancel := activetime.WithTimeout(ctx, startupTimeout)
	defer cancel()
	stdinReader, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdinReader.Close() }() // the process has its own copy
	w := &worker{stdin: stdin, messages: make(chan []byte)}
	stdout, stdoutWriter := io.Pipe()
	if w.process, err = p.startProcess(ctx, p.arguments[1:], stdinReader, stdoutWriter, &w.log); err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	go func() {
		<-w.exited
		_ = stdoutWriter.Close()
	}()
	go w.scanOutput(stdout)
	err = w.receive(ctx, func(line []byte) error { return decodeMessage(line, &w.greeting) })
	if err == nil && w.greeting.Protocol != protocolVersion {
		err = fmt.Errorf(`the first message must have "protocol": %d, not %d`, protocolVersion, w.greeting.Protocol)
	}
	if err != nil {
		w.kill()
		return nil, p.finishRequest(fmt.Errorf("the worker did not start: %w", err), w.log.drain())
	}
	return w, nil
}
