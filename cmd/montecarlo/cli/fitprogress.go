package cli

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// The first line of progress is printed after firstFitReportInterval, and the interval
// then doubles up to maxFitReportInterval.
const (
	firstFitReportInterval = 3 * time.Second
	maxFitReportInterval   = time.Minute
)

// fitProgress prints the current stage of a long fit and the elapsed time.
type fitProgress struct {
	stage            atomic.Pointer[string]
	stopping, exited chan struct{}
}

func startFitProgress(out io.Writer) *fitProgress {
	p := &fitProgress{stopping: make(chan struct{}), exited: make(chan struct{})}
	p.setStage("Reading the data")
	go func() {
		defer close(p.exited)
		start := time.Now()
		for interval := firstFitReportInterval; ; interval = min(2*interval, maxFitReportInterval) {
			select {
			case <-p.stopping:
				return
			case <-time.After(interval):
				fmt.Fprintf(out, "%s (%v elapsed)\n", *p.stage.Load(), time.Since(start).Round(time.Second))
			}
		}
	}()
	return p
}

func (p *fitProgress) setStage(description string) { p.stage.Store(&description) }

// stop returns once nothing more will be printed.
func (p *fitProgress) stop() {
	close(p.stopping)
	<-p.exited
}
