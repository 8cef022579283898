package kernel

// Regressors are the input locations x_t of the paper, for a list of rows.
// They must not change after they are passed to a kernel.
type Regressors struct {
	// Channels are the inputs in order, then the past outputs if any are used.
	Channels []Channel
	// Rows are the increasing time steps t.
	Rows []int
	// Times is the instant of every time step, or nil for 0, 1, 2, ...
	Times []float64
	// Fitted points to the training regressors, on which a Sum is normalised. It is nil if these are
	// the training regressors, and must be set if other rows are used as centres.
	Fitted *Regressors
	// Impulse marks the rows that follow a unit impulse at time 0, whose outputs
	// are an impulse response. In continuous time it is a Dirac delta, with no zero-order hold.
	Impulse bool
}

// time returns the instant of a time step.
func (x *Regressors) time(step int) float64 {
	if x.Times == nil {
		return float64(step)
	}
	return x.Times[step]
}

// blockRows returns the time steps of the block that starts at index first.
func (x *Regressors) blockRows(first int) []int {
	return x.Rows[first:min(first+BlockSize, len(x.Rows))]
}

// Channel is a signal and the lags of it that a regressor holds.
type Channel struct {
	// Name is "u", or "u1", "u2", ... for several inputs, or "y".
	Name string
	// Signal holds the samples after any centring and scaling.
	Signal []float64
	// Lags is the number of lags that a kernel may use.
	Lags int
	// Output marks past outputs, which start at y_{t-1}; inputs start at u_t.
	Output bool
}

// Delay returns how many steps before t the channel's part of x_t starts.
func (c Channel) Delay() int {
	if c.Output {
		return 1
	}
	return 0
}

// At returns element i, from 0, of the channel's part of x_t. The signal is
// zero before its start.
func (c Channel) At(t, i int) float64 {
	if i += c.Delay(); i > t {
		return 0
	}
	return c.Signal[t-i]
}

// areConsecutive reports whether one or more increasing indices have no gap.
func areConsecutive(indices []int) bool { return indices[len(indices)-1]-indices[0] == len(indices)-1 }
