package spec

import (
	"fmt"
	"math"
	"time"

	"montecarlo/estimators/external"
	"montecarlo/internal/subprocess"
	"montecarlo/systems"
)

const (
	externalName   = "external"
	defaultTimeout = time.Hour
)

func listExternalFunctions() []Function {
	return []Function{
		{externalName, `external("COMMAND", persistent=, files=, timeout=)`, "a program in any language", Estimator, buildExternal},
	}
}

func buildExternal(c *call) term {
	program := readProgram(c)
	if c.err != nil {
		return term{}
	}
	c.result.Dependencies = append(c.result.Dependencies, "files "+program.Digest(), fmt.Sprint("external revision ", external.Revision))
	return term{estimator: &external.Program{Program: program}}
}

// readProgram reads the arguments that external estimators and simulators share.
func readProgram(c *call) *subprocess.Program {
	arg := c.takeRequired("command", `a command, as in external("python3 fit.py")`)
	options := subprocess.Options{Command: c.readQuoted(arg), Directory: c.options.BaseDirectory, Timeout: defaultTimeout}
	c.writeArgument("", quote(options.Command))
	if given := c.takeNamed("files"); given != nil {
		options.Files = c.readQuoted(given)
		c.writeArgument("files", quote(options.Files))
	}
	options.Persistent = c.readChoice("persistent", 0, "false", "true") == 1
	// The timeout does not affect the result of a successful fit, so the canonical text omits it.
	if given := c.takeNamed("timeout"); given != nil {
		if given.kind != numberNode || given.low < 0.001 || given.low > 1e9 {
			c.failf(given.offset, "timeout must be a number of seconds from 0.001 to 1e9")
		}
		options.Timeout = time.Duration(given.low * float64(time.Second))
	}
	if c.err != nil {
		return nil
	}
	program, err := subprocess.New(options)
	if err != nil {
		c.fail(arg.offset, err)
	}
	return program
}

// Simulator is the meaning of external("COMMAND", ...) as a system.
type Simulator struct {
	Program    *subprocess.Program
	InputCount int
	// Command is the text in quotes, and Canonical the whole call in canonical form.
	Command, Canonical string
}

// CompileSimulator reads a call of external, whose relative paths start at directory.
func (l *Language) CompileSimulator(text, directory string) (Simulator, error) {
	root, err := parse(text)
	if err != nil {
		return Simulator{}, err
	}
	if root.kind != callNode || root.text != externalName {
		return Simulator{}, fmt.Errorf("%s is not a single call of %s", text, externalName)
	}
	c := (&compiler{Language: l, options: Options{BaseDirectory: directory}, result: &Compiled{text: text}}).newCall(root)
	simulator := Simulator{Program: readProgram(c), InputCount: 1}
	if given := c.takeNamed("inputs"); given != nil {
		if given.kind != numberNode || given.low != math.Trunc(given.low) || given.low < 1 || given.low > systems.MaxInputCount {
			c.failf(given.offset, "inputs must be an integer from 1 to %d", systems.MaxInputCount)
		}
		simulator.InputCount = int(given.low)
	}
	if simulator.Canonical = c.finish(); c.err != nil {
		return Simulator{}, c.err
	}
	simulator.Command = c.canonicalArguments[0]
	return simulator, nil
}
