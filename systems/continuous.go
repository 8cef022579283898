package systems

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// mode is a term Re(residue·e^(pole·t)) of a continuous-time impulse response.
type mode struct{ pole, residue complex128 }

// drawContinuous draws second-order modes, and one real mode if Order is odd, with ∫θ² = norm².
// Each has exp(Re pole) uniform on [r/2, r], for the pole radius r, and Im pole
// uniform on [0, π/2].
func drawContinuous(s Settings, draws randomStreams) plant {
	random, radius := draws.open("system modes"), max(s.PoleRadius, 0.01)
	var modes []mode
	for remaining := s.Order; remaining > 0; remaining -= 2 {
		decay, frequency := math.Log(drawUniform(random, radius/2, radius)), drawUniform(random, 0, math.Pi/2)
		if remaining == 1 {
			frequency = 0
		}
		modes = append(modes, mode{complex(decay, frequency), complex(random.NormFloat64(), random.NormFloat64())})
	}
	// Re a · Re b = Re(ab + a·conj b)/2, and ∫e^(pt) dt = -1/p.
	energy := 0.0
	for _, a := range modes {
		for _, b := range modes {
			energy -= real(a.residue*b.residue/(a.pole+b.pole)+a.residue*cmplx.Conj(b.residue)/(a.pole+cmplx.Conj(b.pole))) / 2
		}
	}
	for k := range modes {
		modes[k].residue *= complex(s.Norm/math.Sqrt(energy), 0)
	}
	return plant{modes: modes}
}

// advance returns the state of x' = pole·x + u after the time elapsed, for constant u.
func (m mode) advance(x complex128, u, elapsed float64) complex128 {
	step := cmplx.Exp(m.pole * complex(elapsed, 0))
	return step*x + (step-1)/m.pole*complex(u, 0)
}

// sampleModes holds each u for one unit of time. After the warm-up it measures the
// output once in each unit, at t_i = i + δ_i, on a row of its own unless δ_i = 0.
func sampleModes(s Settings, modes []mode, u []float64, instants *rand.Rand) Record {
	var heldInput, output, times []float64
	states := make([]complex128, len(modes))
	for i, level := range u {
		start := float64(i - warmUpLength + s.History)
		if start >= 0 {
			heldInput, output, times = append(heldInput, level), append(output, math.NaN()), append(times, start)
		}
		if i >= warmUpLength {
			t := min(start+drawUniform(instants, 0, s.Jitter), math.Nextafter(start+1, 0))
			if t > start {
				heldInput, output, times = append(heldInput, level), append(output, math.NaN()), append(times, t)
			}
			y := 0.0
			for k, m := range modes {
				y += real(m.residue * m.advance(states[k], level, t-start))
			}
			output[len(output)-1] = y
		}
		for k, m := range modes {
			states[k] = m.advance(states[k], level, 1)
		}
	}
	return Record{Inputs: [][]float64{heldInput}, Output: output, Times: times}
}
