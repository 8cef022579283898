package figure

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// newNoisyPrediction returns white outputs, whose lines have the most edges.
func newNoisyPrediction(rowCount int) Prediction {
	random, p := rand.New(rand.NewPCG(1, 2)), Prediction{Title: "White noise"}
	for row := range rowCount {
		y := random.NormFloat64()
		p.X, p.Measured = append(p.X, float64(row)), append(p.Measured, y)
		p.Predicted, p.StdDev = append(p.Predicted, y+0.1*random.NormFloat64()), append(p.StdDev, 0.1)
	}
	return p
}

// BenchmarkPrediction times the layout and the rendering of fit --plot.
func BenchmarkPrediction(b *testing.B) {
	for _, rowCount := range []int{300, 8000, 100_000} {
		prediction := newNoisyPrediction(rowCount)
		for _, format := range Formats() {
			b.Run(fmt.Sprintf("rows=%d/%s", rowCount, format), func(b *testing.B) {
				for b.Loop() {
					if _, err := prediction.Figure().Draw(0).Render(format); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
