package kernel

// Constant is K = 1. As a term of a sum, it gives the model an offset.
type Constant struct{}

// Memory implements Kernel.
func (Constant) Memory() Memory { return Memory{} }

// Parameters implements Kernel.
func (Constant) Parameters(*Regressors) []Parameter { return nil }

// Sections implements Kernel.
func (Constant) Sections([]float64, *Regressors) Sections { return onesMatrix{} }

type onesMatrix struct{}

func (onesMatrix) At(*Regressors) Matrix { return onesMatrix{} }

func (onesMatrix) Fill(b *Block) { copy(b.Values, ones) }
