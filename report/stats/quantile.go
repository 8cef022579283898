// Package stats computes quantiles, confidence intervals, paired tests and mean
// ranks of Monte Carlo scores. Every
// quantile in a figure, a table or the terminal comes from Sample.Quantile.
package stats

import (
	"math"
	"slices"
)

// Sample is a set of values in increasing order.
type Sample []float64

// NewSample returns a sorted copy of the values, without any NaN.
func NewSample(values []float64) Sample {
	sample := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(sample)
	return sample
}

// Quantile returns MATLAB's quantile: the value at position n·p + ½, counted
// from 1 and interpolated. It is NaN for an empty sample.
func (s Sample) Quantile(p float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	last := float64(len(s) - 1)
	index, fraction := math.Modf(min(max(float64(len(s))*p-0.5, 0), last))
	below := s[int(index)]
	if fraction == 0 || below == s[int(index)+1] {
		return below
	}
	return (1-fraction)*below + fraction*s[int(index)+1]
}

// Median returns the middle quantile.
func (s Sample) Median() float64 { return s.Quantile(0.5) }

// Box is a boxplot by MATLAB's rules. That of an empty sample is all NaN.
type Box struct {
	Q1, Median, Q3 float64
	// Low and High end the whiskers: at the last value that is no outlier, but
	// never inside the box.
	Low, High float64
	// Outliers lie strictly more than 1.5 interquartile ranges from the box.
	Outliers []float64
}

// Box returns the sample's boxplot.
func (s Sample) Box() Box {
	box := Box{Q1: s.Quantile(0.25), Median: s.Median(), Q3: s.Quantile(0.75)}
	box.Low, box.High = box.Q1, box.Q3
	fenceDistance := 1.5 * (box.Q3 - box.Q1)
	for _, value := range s {
		if value < box.Q1-fenceDistance || value > box.Q3+fenceDistance {
			box.Outliers = append(box.Outliers, value)
		} else {
			box.Low, box.High = min(box.Low, value), max(box.High, value)
		}
	}
	return box
}
