package tabular

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"montecarlo/report/internal/wrap"
)

// escapeLaTeX returns ASCII that prints the text in any font encoding. A
// character that LaTeX lacks is given by its code point.
func escapeLaTeX(text string) string {
	var pieces []string
	for _, r := range norm.NFD.String(wrap.Printable(text)) {
		if accent, ok := latexAccents[r]; ok && len(pieces) > 0 {
			pieces[len(pieces)-1] = fmt.Sprintf(`\%c{%s}`, accent, pieces[len(pieces)-1])
		} else {
			pieces = append(pieces, escapeLaTeXRune(r))
		}
	}
	return strings.ReplaceAll(strings.Join(pieces, ""), "--", "-{}-")
}

func escapeLaTeXRune(r rune) string {
	switch symbol, known := latexSymbols[r]; {
	case known:
		return symbol
	case strings.ContainsRune("&%#_{}", r):
		return `\` + string(r)
	case strings.ContainsRune("[]*", r): // after \tabularnewline, LaTeX would parse them as its arguments
		return "{" + string(r) + "}"
	case r >= 'α' && r <= 'ω':
		return "$" + strings.Fields(latexGreek)[r-'α'] + "$"
	case r > unicode.MaxASCII:
		return fmt.Sprintf("(U+%04X)", r)
	}
	return string(r)
}

const latexGreek = `\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi
	\rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega`

var (
	latexAccents = map[rune]rune{
		'\u0300': '`', '\u0301': '\'', '\u0302': '^', '\u0303': '~', '\u0304': '=', '\u0306': 'u',
		'\u0307': '.', '\u0308': '"', '\u030a': 'r', '\u030b': 'H', '\u030c': 'v', '\u0327': 'c',
	}
	latexSymbols = map[rune]string{
		'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '|': `\textbar{}`,
		'<': `\textless{}`, '>': `\textgreater{}`, '"': `\texttt{"}`, '`': "{`}",
		'$': `{\char36}`, // \$ takes a bitmap font where cm-super is not installed
		'ß': `\ss{}`, 'ø': `\o{}`, 'Ø': `\O{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'ł': `\l{}`, 'Ł': `\L{}`,
		'–': `\textendash{}`, '—': `\textemdash{}`, '…': `\dots{}`, '‘': "{`}", '’': "'", '“': "``", '”': "''",
		'−': `$-$`, '±': `$\pm$`, '×': `$\times$`, '·': `$\cdot$`, '⊗': `$\otimes$`, '∝': `$\propto$`, '∞': `$\infty$`,
		'≤': `$\leq$`, '≥': `$\geq$`, '≈': `$\approx$`, '√': `$\surd$`, '∫': `$\int$`, '‖': `$\|$`, '→': `$\to$`,
		'ℓ': `$\ell$`, 'µ': `$\mu$`, '°': `$^\circ$`, '¼': "1/4", '½': "1/2", '¾': "3/4",
		'⁻': `$^-$`, '⁰': `$^0$`, '¹': `$^1$`, '²': `$^2$`, '³': `$^3$`, '⁴': `$^4$`,
		'Γ': `$\Gamma$`, 'Δ': `$\Delta$`, 'Θ': `$\Theta$`, 'Λ': `$\Lambda$`, 'Ξ': `$\Xi$`, 'Π': `$\Pi$`,
		'Σ': `$\Sigma$`, 'Φ': `$\Phi$`, 'Ψ': `$\Psi$`, 'Ω': `$\Omega$`,
	}
)
