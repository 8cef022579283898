package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"montecarlo/internal/label"
	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/subprocess"
	"montecarlo/systems"
	"montecarlo/systems/external"
)

var (
	systemNamePattern   = lazyregexp.New(`^[\pL_][\pL\d_-]*$`)
	externalCallPattern = lazyregexp.New(`^external\s*\(`)
)

// AddSystem gives a name to a system written in Go, with inputCount inputs. It
// panics if the name is taken or malformed, or if inputCount is out of range.
func (c *Catalogue) AddSystem(name, doc string, inputCount int, simulate systems.Simulator) {
	switch {
	case !systemNamePattern().MatchString(name):
		panic(fmt.Sprintf("AddSystem: %q is not a name of letters, digits, - and _", name))
	case slices.ContainsFunc(c.ListSystems(), func(s systems.System) bool { return strings.EqualFold(s.Name, name) }):
		panic(fmt.Sprintf("AddSystem: the name %q is already in use", name))
	case inputCount < 1 || inputCount > systems.MaxInputCount:
		panic(fmt.Sprintf("AddSystem: %s has %d inputs, expected 1 to %d", name, inputCount, systems.MaxInputCount))
	}
	c.addedSystems = append(c.addedSystems, systems.New(name, doc, inputCount, simulate))
}

// ListSystems returns the named systems: the built-in ones, and then those of AddSystem.
func (c *Catalogue) ListSystems() []systems.System {
	return slices.Concat(systems.Builtin(), c.addedSystems)
}

// ResolveSystem turns a name, a formula or external("COMMAND"), with an optional
// "Label=", into a system. The program is nil unless the system is external; its
// relative paths start at directory.
func (c *Catalogue) ResolveSystem(text, directory string) (systems.System, *subprocess.Program, error) {
	name, body, err := label.Split(text)
	if err != nil {
		return systems.System{}, nil, err
	}
	if externalCallPattern().MatchString(body) {
		simulator, err := c.language.CompileSimulator(body, directory)
		if err != nil {
			return systems.System{}, nil, err
		}
		// The name given to systems.New seeds the random streams, so it holds only the
		// command. Version adds the options and the files' digest to the key of the fits.
		system := systems.New("external("+simulator.Command+")", "the simulator "+simulator.Command, simulator.InputCount, external.NewSimulator(simulator.Program))
		system.Name = cmp.Or(name, system.Name)
		system.Version = fmt.Sprintf("%s; inputs=%d; files %s", simulator.Canonical, simulator.InputCount, simulator.Program.Digest())
		return system, simulator.Program, nil
	}
	system, err := systems.Resolve(text, c.addedSystems...)
	if err == nil && slices.ContainsFunc(c.addedSystems, func(s systems.System) bool { return strings.EqualFold(s.Name, body) }) {
		if system.Version, err = c.programDigest(); err != nil {
			err = fmt.Errorf("cannot hash the executable, whose digest identifies the data of %s: %w", body, err)
		}
	}
	return system, nil, err
}
