package slurm

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"montecarlo/internal/lazyregexp"
)

// Resources are what each task requests. An empty field leaves the choice to Slurm.
type Resources struct {
	// Partition, Time and Memory are written as for sbatch.
	Partition, Time, Memory string
	CPUs                    int
	// MaxConcurrentTasks bounds the number of tasks that run at the same time.
	MaxConcurrentTasks int
	// ExtraArguments are more arguments for sbatch, for both jobs.
	ExtraArguments []string
}

// Options of sbatch that need special handling. It accepts unambiguous abbreviations.
var (
	arrayOption    = lazyregexp.New(`^(-a|--ar)`)
	clustersOption = lazyregexp.New(`^(-M|--clusters?(=|$))`)
	// quietOption is removed from the arguments, since it suppresses the job ID that submit parses.
	quietOption = lazyregexp.New(`^(-Q|--qui(et?)?)$`)
	// noSubmissionOption makes sbatch succeed without submitting the script.
	noSubmissionOption = lazyregexp.New(`^(-[hV]$|--(tes|wr|hel|usa|vers))`)
)

func (r Resources) checkExtraArguments() error {
	for i, option := range r.ExtraArguments {
		switch {
		case i == 0 && !strings.HasPrefix(option, "-"):
			return fmt.Errorf("%q is not an option of sbatch", option)
		case arrayOption().MatchString(option):
			return fmt.Errorf("%s would replace the shard indices; size the array with --tasks and --at-once", option)
		case noSubmissionOption().MatchString(option):
			return fmt.Errorf("with %s sbatch would not run the study; see the script with --print", option)
		}
	}
	return nil
}

// removeOption returns arguments without the options that match pattern, and without their separate values.
func removeOption(arguments []string, pattern *regexp.Regexp) (kept []string) {
	isRemoved := false
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			isRemoved = pattern.MatchString(argument)
		}
		if !isRemoved {
			kept = append(kept, argument)
		}
	}
	return kept
}

// ParseMemory returns the bytes of a size as sbatch reads it: in powers of 1024,
// and by default in MiB. It returns 0 if it cannot parse size, which sbatch then validates.
func ParseMemory(size string) int64 {
	size = strings.TrimSuffix(strings.ToUpper(size), "B")
	if !strings.ContainsAny(size, "KMGT") {
		size += "M"
	}
	bytes, _ := humanize.ParseBytes(size + "iB")
	return int64(bytes)
}

var sbatchTime = lazyregexp.New(`^((\d+-)?\d+(:\d+){0,2}|(?i:unlimited|infinite))?$`)

// ConvertTimeLimit returns text in sbatch's time format. A Go duration such as 2h
// or 90m is converted to H:MM:SS.
func ConvertTimeLimit(text string) (string, error) {
	if sbatchTime().MatchString(text) {
		return text, nil
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return "", fmt.Errorf("%q is not a time such as 90m, 2h, 2:00:00 or, with days, 1-12:00:00", text)
	}
	seconds := int64(math.Ceil(limit.Seconds()))
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), nil
}
