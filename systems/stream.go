package systems

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	pcg "golang.org/x/exp/rand" //nolint:staticcheck // Deprecated upstream, so only this file names it.
)

// randomStreams are the random streams of one run of one system. They do not depend
// on the settings, so the levels of a sweep share their draws.
type randomStreams struct {
	seed   uint64
	system string
	run    int
}

// open returns a generator at the start of the stream called streamName.
func (s randomStreams) open(streamName string) *rand.Rand {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %d %q", s.seed, s.system, s.run, streamName))
	source := new(pcg.PCGSource)
	source.Seed(binary.BigEndian.Uint64(sum[:]))
	return rand.New(source)
}

// drawUniform draws from [low, high).
func drawUniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}
