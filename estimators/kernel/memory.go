package kernel

import "math"

// Infinite is the memory of a kernel that uses every lag it is given.
const Infinite = math.MaxInt32

// Memory is a number of lags: u_t ... u_{t-Inputs+1} of each input, and
// y_{t-1} ... y_{t-Outputs}.
type Memory struct {
	Inputs, Outputs int
	// If Inputs or Outputs is Infinite, these are the largest finite memories in the union that gave
	// it.
	minInputs, minOutputs int
}

// CountLags returns the number of lags of a channel.
func (m Memory) CountLags(channel Channel) int {
	if channel.Output {
		return m.Outputs
	}
	return m.Inputs
}

// Union returns the larger of the two memories, for inputs and for outputs.
func (m Memory) Union(other Memory) Memory {
	a, b := m.Truncate(0, 0), other.Truncate(0, 0)
	union := Memory{Inputs: max(m.Inputs, other.Inputs), Outputs: max(m.Outputs, other.Outputs)}
	if union.Inputs == Infinite {
		union.minInputs = max(a.Inputs, b.Inputs)
	}
	if union.Outputs == Infinite {
		union.minOutputs = max(a.Outputs, b.Outputs)
	}
	return union
}

// Truncate replaces an infinite Inputs by inputs, and an infinite Outputs by outputs, or by the
// largest finite memory of the union if that is larger.
func (m Memory) Truncate(inputs, outputs int) Memory {
	finite := Memory{Inputs: m.Inputs, Outputs: m.Outputs}
	if m.Inputs == Infinite {
		finite.Inputs = max(inputs, m.minInputs)
	}
	if m.Outputs == Infinite {
		finite.Outputs = max(outputs, m.minOutputs)
	}
	return finite
}
