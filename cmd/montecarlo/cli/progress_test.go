package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"montecarlo/sim"
)

func TestProgressDisplay_LogsPlainLinesAtGrowingIntervals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		const fits = 3600
		p := startProgress(&log, "night", sim.StatusCounts{Missing: fits}, 1)
		for done := 1; done <= fits; done++ {
			time.Sleep(time.Second)
			p.update(sim.Progress{Done: done, Missing: fits - done, EstimateTimeLeft: func() (time.Duration, bool) {
				return time.Duration(fits-done) * time.Second, true
			}})
		}
		p.stop()
		text := log.String()
		if strings.Count(text, "\n") != 17 || strings.ContainsAny(text, "\r\x1b") || !strings.Contains(text, " 1820/3600 fits, 30 min left\n") {
			t.Errorf("an hour's log:\n%s", text)
		}
	})
}
