package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"montecarlo/internal/prose"
	"montecarlo/sim"
)

// A log gets its first line of progress after firstLogInterval. The interval then
// doubles, up to maxLogInterval. A terminal's bar is redrawn every barInterval.
const (
	firstLogInterval = 10 * time.Second
	maxLogInterval   = 5 * time.Minute
	barInterval      = 100 * time.Millisecond
)

// progressDisplay shows the progress of a batch: as a bar on a terminal, and
// elsewhere as plain lines.
type progressDisplay struct {
	out     io.Writer
	bar     *progressbar.ProgressBar // nil unless out is a terminal
	started time.Time
	// nextUpdate is the time since started before which nothing is shown.
	nextUpdate time.Duration
}

func startProgress(out io.Writer, name string, start sim.StatusCounts, workerCount int) *progressDisplay {
	p := &progressDisplay{out: out, started: time.Now(), nextUpdate: firstLogInterval}
	if start.Missing == 0 {
		fmt.Fprintf(out, "%s: %s already stored, and none to compute.\n", name, prose.FormatCount(start.Total(), "fit"))
		return p
	}
	stored := ""
	if start.Missing < start.Total() {
		stored = fmt.Sprintf(", with %d already stored", start.Total()-start.Missing)
	}
	fmt.Fprintf(out, "%s: computing %s on %s%s.\n", name, prose.FormatCount(start.Missing, "fit"), prose.FormatCount(workerCount, "worker"), stored)
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bar = progressbar.NewOptions(start.Total(),
			progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		p.nextUpdate = 0
		p.update(sim.Progress{StatusCounts: start, EstimateTimeLeft: func() (time.Duration, bool) { return 0, false }})
	}
	return p
}

func (p *progressDisplay) update(progress sim.Progress) {
	elapsed := time.Since(p.started)
	switch {
	case elapsed < p.nextUpdate:
	case p.bar != nil:
		p.bar.Describe(describeProgress(progress))
		_ = p.bar.Set(progress.Done + progress.Failed) // a failed write to the terminal cannot be reported
		p.nextUpdate = elapsed + barInterval
	case progress.Missing > 0:
		fmt.Fprintln(p.out, time.Now().Format(time.DateTime), describeProgress(progress))
		p.nextUpdate = elapsed + min(elapsed, maxLogInterval)
	}
}

func describeProgress(progress sim.Progress) string {
	text := fmt.Sprintf("%d/%d fits", progress.Done+progress.Failed, progress.Total())
	if progress.Failed > 0 {
		text += fmt.Sprintf(", %d failed", progress.Failed)
	}
	if timeLeft, isKnown := progress.EstimateTimeLeft(); isKnown {
		text += ", " + formatDuration(timeLeft) + " left"
	}
	return text
}

func (p *progressDisplay) stop() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in update
	}
}

// formatDuration formats a duration to about two digits.
func formatDuration(d time.Duration) string {
	switch minutes := int(math.Round(d.Minutes())); {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("%d h %02d min", minutes/60, minutes%60)
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
