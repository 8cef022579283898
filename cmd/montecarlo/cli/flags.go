package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"montecarlo/report/figure"
	"montecarlo/systems/measured"
)

// registerSelection adds the flags that select identification and test records.
func registerSelection(flags *pflag.FlagSet, selection *measured.Selection) {
	registerSource(flags, &selection.Identification, &selection.IgnoreTime)
	test := &selection.Test
	flags.StringArrayVar(&test.Files, "test", nil, "a `FILE` to test on; repeatable")
	flags.StringArrayVar(&test.Inputs, "test-input", nil, "a test input's `COLUMN`, if it differs; repeatable")
	flags.StringArrayVar(&test.Outputs, "test-output", nil, "a test output's `COLUMN`, if it differs; repeatable")
	flags.StringVar(&test.Time, "test-time", "", "the test instants' `COLUMN`, if it differs")
	flags.StringArrayVar(&test.Rows, "test-rows", nil, "the rows `FROM:TO` to test on; repeatable")
	registerScoring(flags, &selection.Scoring)
}

// registerSource adds the flags that select columns and rows of data files.
func registerSource(flags *pflag.FlagSet, source *measured.Source, ignoreTime *bool) {
	flags.StringArrayVar(&source.Inputs, "input", nil, "an input's `COLUMN`; repeatable (default u)")
	flags.StringArrayVar(&source.Outputs, "output", nil, "an output's `COLUMN`; repeatable (default y)")
	flags.StringVar(&source.Time, "time", "", "the `COLUMN` of sampling instants, for a continuous-time estimator")
	flags.BoolVar(ignoreTime, "ignore-time", false, "treat each row as one time step, and do not check the sampling of a time column")
	flags.StringVar(&source.Record, "record", "", "the `COLUMN` that labels separate experiments in one file")
	flags.Func("rows", "use only the rows `FROM:TO`, counted from 0, without TO", func(rows string) error {
		source.Rows = []string{rows}
		return nil
	})
}

// registerScoring adds the flags that say how a test record is scored.
func registerScoring(flags *pflag.FlagSet, scoring *measured.Scoring) {
	flags.IntVar(&scoring.Skip, "skip", 0, "do not score the first `N` test rows; a free run starts from their outputs")
	flags.IntVar(&scoring.InitialOutputCount, "initial", 0, "start a free run from only the first `N` of the skipped outputs")
	flags.BoolVar(&scoring.OneStep, "one-step", false, "score a model of past outputs one step ahead, not as a free run")
}

// registerHorizon adds the flag for k-step prediction.
func registerHorizon(flags *pflag.FlagSet, horizon *int) {
	flags.Func("horizon", "score and write the predictions from the measured outputs up to `K` steps earlier", func(text string) (err error) {
		if *horizon, err = strconv.Atoi(text); err != nil || *horizon < 1 {
			return errors.New("it must be an integer of at least 1")
		}
		return nil
	})
}

// registerWidth adds the flag that sizes figures.
func registerWidth(flags *pflag.FlagSet, width *figure.Width) {
	flags.Var(widthFlag{width}, "width", "the figures' printed `WIDTH`, in mm, cm, in or pt")
}

type widthFlag struct{ *figure.Width }

func (widthFlag) Type() string { return "width" }

// registerDataFile adds the flag that makes a data file the system of a study.
func registerDataFile(flags *pflag.FlagSet, selection *measured.Selection) {
	flags.StringArrayVar(&selection.Identification.Files, "data", nil, "a measured data `FILE` as the only system; repeatable; the flags below are those of fit")
}
