package experiment

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"montecarlo/catalogue"
	"montecarlo/internal/lazyregexp"
	"montecarlo/internal/prose"
	"montecarlo/internal/suggest"
	"montecarlo/sim/store"
)

// Limits on what definitions may expand to.
const (
	maxEstimators      = 1000
	maxExpressionBytes = 64 << 10
)

// Definitions holds the [define] table. In an estimator, {name} stands for the
// value under that name: a number or an expression, or a list of them to sweep.
type Definitions map[string]any

const placeholderSyntax = `\{([\pL_][\pL\pN_-]*)\}`

var (
	placeholderPattern = lazyregexp.New(placeholderSyntax)
	// tokenPattern matches a quoted string or a placeholder outside quotes.
	tokenPattern       = lazyregexp.New(`"[^"]*"|'[^']*'|` + placeholderSyntax)
	parenthesesPattern = lazyregexp.New(`"[^"]*"|'[^']*'|\([^()"']*\)`)
)

// variant is an estimator with its placeholders replaced.
type variant struct {
	Estimator
	ablation store.Ablation
	// template is the spec before substitution, by which the baseline may be named.
	// In an ablation it equals Spec.
	template string
}

// validate checks the names and values, and rejects a sweep that no estimator uses.
func (d Definitions) validate(estimators []Estimator, locations sourceLocations) error {
	for _, name := range slices.Sorted(maps.Keys(d)) {
		key, values := "define."+strings.ToLower(name), listLevels(d[name])
		switch {
		case placeholderPattern().FindString("{"+name+"}") != "{"+name+"}":
			return locations.wrapf(key, "%q is not a name of letters, digits, - and _", name)
		case len(values) > 1 && !d.isReferenced(name, estimators):
			return locations.wrapf(key, "%s is swept, but no estimator contains {%s}", name, name)
		}
		seen := map[string]bool{}
		for _, value := range values {
			switch value.(type) {
			case string, int64, float64:
			default:
				return locations.wrapf(key, "%s must be a number, an expression in quotes, or a list of those", name)
			}
			if seen[fmt.Sprint(value)] {
				return locations.wrapf(key, "%s: %v is listed twice", name, value)
			}
			seen[fmt.Sprint(value)] = true
		}
	}
	return nil
}

func (d Definitions) isReferenced(name string, estimators []Estimator) bool {
	return slices.ContainsFunc(estimators, func(estimator Estimator) bool {
		return slices.Contains(d.listReferences(estimator.Spec), name)
	})
}

// listReferences returns the defined names that text contains, directly or through other definitions.
func (d Definitions) listReferences(text string) (names []string) {
	for pending := []string{text}; len(pending) > 0; pending = pending[1:] {
		for _, match := range placeholderPattern().FindAllStringSubmatch(pending[0], -1) {
			if value, ok := d[match[1]]; ok && !slices.Contains(names, match[1]) {
				names, pending = append(names, match[1]), append(pending, fmt.Sprint(value))
			}
		}
	}
	return names
}

// expandEstimators returns the variants of every estimator, in order.
func (d Definitions) expandEstimators(estimators []Estimator, locations sourceLocations) ([]variant, error) {
	var all []variant
	for _, estimator := range estimators {
		variants, err := d.expand(estimator)
		if err != nil {
			return nil, locations.wrap(estimator.key, err)
		}
		if all = append(all, variants...); len(all) > maxEstimators {
			return nil, locations.wrapf(estimator.key, "the study has more than %d estimators", maxEstimators)
		}
	}
	return all, nil
}

// expand returns a variant for each level of the definition that estimator sweeps,
// or one variant if it sweeps none. In the label, the swept placeholder is replaced
// by its value, and any other placeholder by its name.
func (d Definitions) expand(estimator Estimator) ([]variant, error) {
	label, expression, err := catalogue.SplitLabel(estimator.Spec)
	if err != nil {
		return nil, err
	}
	references := d.listReferences(expression)
	if i := slices.IndexFunc(references, func(name string) bool { return len(listLevels(d[name])) == 0 }); i >= 0 {
		return nil, fmt.Errorf("%s: the list is empty", references[i])
	}
	swept := slices.DeleteFunc(references, func(name string) bool { return len(listLevels(d[name])) == 1 })
	if len(swept) > 1 {
		return nil, fmt.Errorf("%s sweeps %s; an estimator may sweep one name", label, prose.FormatList(swept))
	}
	group := placeholderPattern().ReplaceAllStringFunc(label, func(placeholder string) string {
		if name := strings.Trim(placeholder, "{}"); d[name] != nil && !slices.Contains(swept, name) {
			return name
		}
		return placeholder
	})
	if len(swept) == 0 {
		expanded, err := d.substitute(expression, nil)
		template := estimator.Spec
		if expanded != expression {
			estimator.Spec = group + "=" + expanded
		}
		return []variant{{Estimator: estimator, template: template}}, err
	}
	var variants []variant
	name, atLevel := swept[0], maps.Clone(d)
	for _, value := range listLevels(d[name]) {
		atLevel[name] = value
		expanded, err := atLevel.substitute(expression, nil)
		if err != nil {
			return nil, err
		}
		ablation := store.Ablation{Group: group, Parameter: name, Value: fmt.Sprint(value)}
		label := strings.ReplaceAll(group, "{"+name+"}", ablation.Value)
		if label == group {
			label += " " + name + "=" + ablation.Value
		}
		estimator.Spec = label + "=" + expanded
		variants = append(variants, variant{estimator, ablation, estimator.Spec})
	}
	return variants, nil
}

// substitute replaces the placeholders of text. Inside quotes an undefined name is
// left alone, since a command may have braces of its own. Outside them a sum is
// parenthesized. active lists the definitions that are being expanded.
func (d Definitions) substitute(text string, active []string) (result string, err error) {
	size := len(text)
	expandPlaceholder := func(placeholder string) string {
		name := strings.Trim(placeholder, "{}")
		switch {
		case err != nil || d[name] == nil:
			return placeholder
		case slices.Contains(active, name):
			err = fmt.Errorf("{%s} is defined in terms of itself", name)
			return placeholder
		}
		var value string
		value, err = d.substitute(fmt.Sprint(listLevels(d[name])[0]), append(active, name))
		if size += len(value); size > maxExpressionBytes {
			err = fmt.Errorf("{%s} makes an expression of more than %d bytes", name, maxExpressionBytes)
		}
		return value
	}
	result = tokenPattern().ReplaceAllStringFunc(text, func(token string) string {
		if token[0] != '{' {
			return placeholderPattern().ReplaceAllStringFunc(token, expandPlaceholder)
		}
		name := strings.Trim(token, "{}")
		if d[name] == nil {
			err = fmt.Errorf("%s is not in the experiment's [define] table", token)
			if nearest := suggest.FindNearest(name, slices.Sorted(maps.Keys(d))); nearest != "" {
				err = fmt.Errorf("%w; did you mean {%s}?", err, nearest)
			}
			return token
		}
		value := expandPlaceholder(token)
		if _, isText := listLevels(d[name])[0].(string); isText && token != text && isSum(value) {
			return "(" + value + ")"
		}
		return value
	})
	return result, err
}

// isSum reports whether an expression has a "+" outside quotes and parentheses.
func isSum(expression string) bool {
	for parenthesesPattern().MatchString(expression) {
		expression = parenthesesPattern().ReplaceAllString(expression, "")
	}
	return strings.Contains(expression, "+")
}
