package catalogue

import (
	"montecarlo/estimators/auto"
	"montecarlo/estimators/spec"
)

// listBaselines returns the named estimators. docs/kernels.md gives their
// sources in full, and lists how these implementations differ from them.
func listBaselines() []spec.Alias {
	return []spec.Alias{
		{Name: "nss", Expression: "nss(tc)", Doc: "nonlinear stable spline, Pillonetto's (34)"},
		{Name: "nss-di", Expression: "nss(di)", Doc: "nonlinear stable spline with the diagonal prior"},
		{Name: "gaussian-oracle", Expression: "oracle(gaussian(plain(1..50)))", Doc: "Figure 1's Gaussian kernel; an oracle picks m by test fit"},
		{Name: "gaussian", Expression: "gaussian(plain(1..50))", Doc: "Gaussian kernel, Pillonetto's (31); m chosen by likelihood"},
		{Name: "laplacian", Expression: "laplacian(plain(1..50))", Doc: "Laplacian kernel, Pillonetto's (32); m chosen by likelihood"},
		{Name: "polynomial", Expression: "polynomial(plain(1..50), degree=3)", Doc: "cubic polynomial kernel (Franz and Schölkopf, 2006)"},
		{Name: "volterra", Expression: "linear(dc) + polynomial(dc, degree=2, c=0) + polynomial(dc, degree=3, c=0) + constant",
			Doc: "third-order Volterra series, with a dc prior on each lag axis"},
		{Name: "pqc", Expression: "filter(gaussian(plain(1..8)), di)", Doc: "mixture of Gaussian kernels (after Pillonetto, Quang and Chiuso, 2011)"},
		{Name: "hammerstein", Expression: "filter(gaussian(plain(1)), tc)", Doc: "a static nonlinearity, then a stable linear system"},
		{Name: "sed-mpk", Expression: "(linear(dc) + constant) * (linear(dc) + constant) * (linear(dc) + constant)",
			Doc: "product of three affine kernels, each with a dc prior"},
		{Name: "oe-oracle", Expression: "oracle(oe(1..20))", Doc: "output-error model; an oracle picks the order by test fit"},
		{Name: "narx", Expression: "freerun(" + auto.NARXKernels + ", lags=100)",
			Doc: "for measured data: models of past outputs, chosen by free-run error"},
	}
}
