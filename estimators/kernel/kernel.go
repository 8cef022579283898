// Package kernel defines and evaluates kernels between the regressors of dynamic
// systems, with their parameters, lag priors and derivatives.
//
// A kernel is a scalar function ([Profile]) of a quadratic form in a lag covariance ([Prior]), a
// constant, or a sum, product or filtering of kernels. Its matrix has a row per centre x_i of the
// expansion Σ c_i K(x_i, ·), and a column per evaluation point. It is computed one [Block] at a time,
// so that neither it nor its derivatives are stored.
//
// A [Contractor] reduces the derivatives to the traces and products that a gradient needs.
//
// The paper's own kernel, equation (34), is [NSS]. A new kernel is a [Prior] or
// a [Profile] in a [Shaped], or a plain function in a [Pointwise], and one case
// in cases_test.go, which checks its values, derivatives and definiteness.
package kernel

// Kernel is a family of positive semidefinite kernels, indexed by parameters θ.
// Its methods may be called from several goroutines at once.
type Kernel interface {
	// Memory returns the number of lags that the kernel uses.
	Memory() Memory
	// Parameters describes each element of θ. Start values and bounds depend on the
	// scale of x; the number, order and names depend only on its channels.
	// The caller may change the slice.
	Parameters(x *Regressors) []Parameter
	// Sections returns the functions K(x_i, ·) at θ, for each x_i in centres.
	Sections(theta []float64, centres *Regressors) Sections
}

// Sections are the kernel sections K(x_i, ·) that span a model, as in
// equation (5) of the paper.
type Sections interface {
	// At returns the matrix with K(centre i, point j) in row i and column j.
	At(points *Regressors) Matrix
}

// Matrix is a kernel matrix that is computed on demand.
type Matrix interface {
	// Fill computes a block's values and the derivatives that it requests.
	// It may be called from several goroutines, each with its own block.
	Fill(b *Block)
}
