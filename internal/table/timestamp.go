package table

import (
	"math"
	"slices"
	"strings"
	"time"
)

// timestampLayouts apply after a T is replaced by a space. Each also accepts
// fractional seconds.
var timestampLayouts = slices.Concat(listLayouts("2006-01-02"), listLayouts("2006/1/2"), listLayouts("2.1.2006"), []string{time.TimeOnly, "15:04"})

// listLayouts returns the layouts of a date with an optional time of day.
func listLayouts(date string) (layouts []string) {
	for _, clock := range []string{" 15:04:05", " 15:04:05Z07:00", " 15:04:05Z0700", " 15:04:05Z07", " 15:04", " 15:04Z07:00", " 3:04:05 PM", " 3:04 PM", ""} {
		layouts = append(layouts, date+clock)
	}
	return layouts
}

// parseTimestamps returns seconds, with NaN and Inf as in Values. A time of day without
// a date wraps at midnight. It stops if none of the first cells matches a layout.
func parseTimestamps(cells, layouts []string) (seconds []float64, parsedCount int) {
	seconds = slices.Repeat([]float64{math.Inf(1)}, len(cells))
	var origin, previous time.Time
	layoutIndex, dayCount := 0, int64(0)
	for row, cell := range cells {
		if parsedCount == 0 && row == profileLineCount {
			break
		}
		instant, ok := parseTimestamp(cell, layouts, &layoutIndex)
		if !ok {
			seconds[row], _ = parseCell(cell)
			continue
		}
		if parsedCount++; parsedCount == 1 {
			origin, previous = instant, instant
		}
		if instant.Year() == 0 && previous.Sub(instant) > 12*time.Hour {
			dayCount++
		}
		seconds[row] = float64(instant.Unix()-origin.Unix()+86400*dayCount) + float64(instant.Nanosecond()-origin.Nanosecond())/1e9
		previous = instant
	}
	return seconds, parsedCount
}

// parseTimestamp tries the layouts from *layoutIndex on, and leaves it at the one that matches.
func parseTimestamp(cell string, layouts []string, layoutIndex *int) (time.Time, bool) {
	cell = strings.Replace(strings.TrimSuffix(cell, " UTC"), "T", " ", 1)
	for range layouts {
		if instant, err := time.Parse(layouts[*layoutIndex], cell); err == nil {
			return instant, true
		}
		*layoutIndex = (*layoutIndex + 1) % len(layouts)
	}
	return time.Time{}, false
}
