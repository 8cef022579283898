package systems

import (
	"errors"
	"fmt"
	"slices"

	"montecarlo/internal/suggest"
)

// Settings say how a run's data are made. Start from Defaults; listSettings
// gives each field's key, range and meaning.
type Settings struct {
	Samples, TestSamples, History int
	Jitter                        float64

	Noise                         string
	NoiseVariance, SNR, NoisePole float64
	NoiseDegrees                  int

	Input                                          string
	InputVariance, InputPole, InputBand, InputHold float64
	TestAmplitude                                  float64

	Order            int
	PoleRadius, Norm float64
	Feedback         float64
	responses        *responseFile
}

// Defaults returns the settings of the paper's Figure 1. System.Identity omits
// defaults, so a default must never change, and the default of a new setting must not
// change the generated data.
func Defaults() Settings {
	return Settings{
		Samples: 1000, TestSamples: 1000, History: 200, Jitter: 1,
		Noise: white, NoiseVariance: 4, NoisePole: 0.8, NoiseDegrees: 3,
		Input: white, InputVariance: 4, InputPole: 0.8, InputBand: 0.5, InputHold: 10, TestAmplitude: 1,
		Order: 10, PoleRadius: 0.95, Norm: 10,
	}
}

// The settings of a plant, each of which only some systems use.
const (
	orderKey      = "order"
	poleRadiusKey = "pole_radius"
	normKey       = "norm"
	jitterKey     = "jitter"
	feedbackKey   = "feedback"
)

var (
	randomResponseKeys = []string{orderKey, poleRadiusKey, normKey}
	linearBlockKeys    = slices.Concat(randomResponseKeys, []string{FileKey})
	plantKeys          = slices.Concat(linearBlockKeys, []string{jitterKey, feedbackKey})
)

// FileKey is the setting whose value is the path of a file.
const FileKey = "impulse_responses"

const (
	maxSamples = 10_000_000
	// Scales stay between these, so that no sum of squares overflows.
	minScale, maxScale = 1e-30, 1e30
)

// setting binds a key to a field of one Settings.
type setting struct {
	key         string
	value       settingValue
	description string
}

func (s *Settings) listSettings() []setting {
	return []setting{
		{"samples", numberValue[int]{&s.Samples, 3, maxSamples}, "identification outputs, N"},
		{"test_samples", numberValue[int]{&s.TestSamples, 2, maxSamples}, "noiseless test outputs"},
		{"history", numberValue[int]{&s.History, 0, warmUpLength}, "rows of known input before the first output"},
		{jitterKey, numberValue[float64]{&s.Jitter, 0, 1}, "largest delay of a sampling instant, in continuous time"},
		{"noise", choiceValue{&s.Noise, []string{white, coloured, heavyTailed}}, "kind of output noise"},
		{"noise_variance", numberValue[float64]{&s.NoiseVariance, 0, maxScale}, "variance of the noise"},
		{"snr", optionalValue{numberValue[float64]{&s.SNR, minScale, maxScale}}, "variance of the noiseless output over that of the noise, in place of noise_variance"},
		{"noise_pole", numberValue[float64]{&s.NoisePole, -0.999, 0.999}, "pole of coloured noise"},
		{"noise_degrees", numberValue[int]{&s.NoiseDegrees, 3, 100}, "degrees of freedom of heavy-tailed noise"},
		{"input", choiceValue{&s.Input, []string{white, lowPass, prbs, multisine, steps}}, "kind of input"},
		{"input_variance", numberValue[float64]{&s.InputVariance, minScale, maxScale}, "variance of the input"},
		{"input_pole", numberValue[float64]{&s.InputPole, 0, 0.999}, "pole of a low-pass input"},
		{"input_band", numberValue[float64]{&s.InputBand, 0.002, 1}, "band of a multisine, as a fraction of the Nyquist frequency"},
		{"input_hold", numberValue[float64]{&s.InputHold, 1, 1000}, "mean length of a step, in samples"},
		{"test_amplitude", numberValue[float64]{&s.TestAmplitude, minScale, maxScale}, "size of the test input, relative to the identification input"},
		{orderKey, numberValue[int]{&s.Order, 1, 100}, "order of the random linear system"},
		{poleRadiusKey, numberValue[float64]{&s.PoleRadius, 0, 0.995}, "bound on the modulus of its poles"},
		{normKey, numberValue[float64]{&s.Norm, minScale, maxScale}, "ℓ2 norm of its impulse response"},
		{feedbackKey, numberValue[float64]{&s.Feedback, 0, 0.95}, "gain of the proportional controller during identification, as a fraction of the ultimate gain"},
		{FileKey, fileValue{&s.responses}, "a file with one impulse response per column, in place of the random system"},
	}
}

// Keys returns the key of every setting.
func Keys() []string {
	var keys []string
	for _, entry := range new(Settings).listSettings() {
		keys = append(keys, entry.key)
	}
	return keys
}

func (s *Settings) findSetting(key string) (setting, bool) {
	for _, entry := range s.listSettings() {
		if entry.key == key {
			return entry, true
		}
	}
	return setting{}, false
}

// Describe returns the meaning of a setting, or "" for an unknown key.
func Describe(key string) string {
	entry, _ := new(Settings).findSetting(key)
	return entry.description
}

// GetRequiredKind returns the setting and its value that key requires to have an effect, such as
// input and low-pass for input_pole. Both are "" for a setting that needs none.
func GetRequiredKind(key string) (choice, kind string) {
	switch key {
	case "noise_pole":
		return "noise", coloured
	case "noise_degrees":
		return "noise", heavyTailed
	case "input_pole":
		return "input", lowPass
	case "input_band":
		return "input", multisine
	case "input_hold":
		return "input", steps
	}
	return "", ""
}

// Get returns a setting as text that Set accepts, or "" if it has no value.
func (s Settings) Get(key string) string {
	entry, ok := s.findSetting(key)
	if !ok {
		return ""
	}
	return entry.value.String()
}

// Set changes a setting to the value that text represents. An error names the key,
// and leaves the settings as they were.
func (s *Settings) Set(key, text string) error {
	changed := *s
	entry, ok := changed.findSetting(key)
	if !ok {
		return suggest.NewUnknownNameError("setting", key, Keys())
	}
	if err := entry.value.set(text); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	*s = changed
	return nil
}

// Check returns an error unless the settings are valid for runCount runs.
func (s Settings) Check(runCount int) error {
	for _, entry := range s.listSettings() {
		if err := entry.value.check(); err != nil {
			return fmt.Errorf("%s: %w", entry.key, err)
		}
	}
	defaults := Defaults()
	switch {
	case s.SNR > 0 && s.NoiseVariance != defaults.NoiseVariance:
		return errors.New("snr and noise_variance both set the noise level; keep one")
	case s.responses == nil:
		return nil
	case s.Norm != defaults.Norm:
		return fmt.Errorf("norm does not apply to %s, which are not rescaled", FileKey)
	case s.Feedback > 0 && slices.ContainsFunc(s.responses.columns, func(response []float64) bool { return response[0] != 0 }):
		return fmt.Errorf("%s needs a delay in the loop, but a column of %s is not 0 at lag 0", feedbackKey, FileKey)
	}
	if err := s.responses.check(runCount); err != nil {
		return fmt.Errorf("%s: %w", FileKey, err)
	}
	return nil
}

// listChanges returns a sorted key=value for each setting that is not at its
// default. A file is represented by the digest of its values, not by its path.
func (s Settings) listChanges() []string {
	var changes []string
	defaults := Defaults()
	for _, entry := range s.listSettings() {
		text := entry.value.String()
		if text == defaults.Get(entry.key) {
			continue
		}
		if entry.key == FileKey {
			text = s.responses.digest
		}
		changes = append(changes, entry.key+"="+text)
	}
	slices.Sort(changes)
	return changes
}
