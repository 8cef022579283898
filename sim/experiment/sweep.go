package experiment

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"montecarlo/internal/suggest"
	"montecarlo/sim/store"
	"montecarlo/systems"
)

// maxCases bounds the systems times the combinations of levels.
const maxCases = 10_000

// The two mutually exclusive settings of the noise level.
const snrKey, varianceKey = "snr", "noise_variance"

// sweep holds the levels of one data setting. A setting that is not swept has one level.
type sweep struct {
	setting string
	levels  []any
	key     string // its key in sourceLocations
}

// givenSetting is a data setting that the experiment gives for a case.
type givenSetting struct {
	name   string
	key    string // its key in sourceLocations
	isUsed bool   // it affects the case's data
}

// listLevels returns a setting's value as a list.
func listLevels(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// listSweeps returns the settings of s.Data and of defaults, which those override,
// in the order of systems.Keys.
func (s System) listSweeps(defaults Data, locations sourceLocations) ([]sweep, error) {
	given := map[string]sweep{}
	for _, table := range []struct {
		data Data
		key  string
	}{{defaults, "data"}, {s.Data, s.key + ".data"}} {
		noiseLevelKey := "" // snrKey or varianceKey, once this table has set one
		for _, name := range slices.Sorted(maps.Keys(table.data)) {
			setting := strings.ToLower(name)
			key := table.key + "." + setting
			if err := checkSetting(setting); err != nil {
				return nil, locations.wrap(key, err)
			}
			if given[setting].key == key {
				return nil, locations.wrapf(key, "%s is given twice", setting)
			}
			if setting == snrKey || setting == varianceKey {
				if noiseLevelKey != "" {
					return nil, locations.wrapf(table.key, "%s and %s both set the noise level; keep one", setting, noiseLevelKey)
				}
				noiseLevelKey = setting
				delete(given, snrKey) // either key in a system's table overrides both in [data]
				delete(given, varianceKey)
			}
			given[setting] = sweep{setting, listLevels(table.data[name]), key}
		}
	}
	var sweeps []sweep
	for _, setting := range systems.Keys() {
		if sweep, ok := given[setting]; ok {
			sweeps = append(sweeps, sweep)
		}
	}
	return sweeps, nil
}

func checkSetting(name string) error {
	if slices.Contains(systems.Keys(), name) {
		return nil
	}
	if _, ok := listKeys(reflect.TypeFor[document]())[name]; ok {
		return fmt.Errorf("%s is not a data setting: put it above the first [table]", name)
	}
	return suggest.NewUnknownNameError("data setting", name, systems.Keys())
}

// expandGrid returns each of the grid's settings at each level of a sweep.
func (s sweep) expandGrid(grid []systems.Settings, locations sourceLocations) ([]systems.Settings, error) {
	if len(s.levels) == 0 {
		return nil, locations.wrapf(s.key, "%s: the list is empty", s.setting)
	}
	if len(grid)*len(s.levels) > maxCases {
		return nil, locations.wrapf(s.key, "the sweeps have more than %d combinations", maxCases)
	}
	var expanded []systems.Settings
	for _, settings := range grid {
		seen := map[string]bool{}
		for i, level := range s.levels {
			key := fmt.Sprint(s.key, ".", i)
			if err := settings.Set(s.setting, fmt.Sprint(level)); err != nil {
				return nil, locations.wrap(key, err)
			}
			value := settings.Get(s.setting)
			if seen[value] {
				return nil, locations.wrapf(key, "%s: %s is listed twice", s.setting, value)
			}
			seen[value] = true
			expanded = append(expanded, settings)
		}
	}
	return expanded, nil
}

// checkSettingsAreUsed rejects a setting that differs from its default and has no
// effect on any case that it applies to.
func checkSettingsAreUsed(cases []Case, locations sourceLocations) error {
	isUsed := map[string]bool{}
	for _, c := range cases {
		for _, given := range c.givenSettings {
			isUsed[given.key] = isUsed[given.key] || given.isUsed
		}
	}
	for _, c := range cases {
		for _, given := range c.givenSettings {
			if isUsed[given.key] || c.Setting(given.name) == systems.Defaults().Get(given.name) {
				continue
			}
			advice := "remove it"
			if requiredKey, requiredValue := systems.GetRequiredKind(given.name); requiredKey != "" {
				advice += fmt.Sprintf(", or set %s = %q", requiredKey, requiredValue)
			}
			return locations.wrapf(given.key, "%s has no effect on any system that it is set for; %s", given.name, advice)
		}
	}
	return nil
}

// describeSettings lists every setting that has a value.
func describeSettings(settings systems.Settings, sweeps []sweep) []store.Setting {
	var described []store.Setting
	for _, name := range systems.Keys() {
		swept := slices.ContainsFunc(sweeps, func(s sweep) bool { return s.setting == name && len(s.levels) > 1 })
		if value := settings.Get(name); value != "" && (name != varianceKey || settings.SNR == 0) {
			described = append(described, store.Setting{Name: name, Value: value, Swept: swept})
		}
	}
	return described
}
