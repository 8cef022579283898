package store

import "errors"

// Copy copies the fits of plan for which isSelected is true from the directory
// source to the directory destination. They keep their provenance.
func Copy(destination, source string, plan Plan, isSelected func(ID, Status) bool) error {
	c := copier{destination: destination, source: source, plan: plan}
	_, err := scanStore(source, plan, func(writerName string, provenance Provenance, r record) error {
		if !isSelected(r.ID, r.Status) {
			return nil
		}
		fit, err := r.decodeFit(writerName)
		if err == nil && c.err == nil {
			c.err = c.appendFit(fit, provenance)
		}
		return err
	})
	return errors.Join(err, c.err, c.closeWriter())
}

// copier opens one Writer for each source writer.
type copier struct {
	destination, source string
	plan                Plan
	sourceName          string // the source writer of the last fit
	writer              *Writer
	err                 error
}

func (c *copier) appendFit(fit Fit, provenance Provenance) (err error) {
	if fit.Details.Writer != c.sourceName {
		if err = c.closeWriter(); err != nil {
			return err
		}
		if c.writer, err = NewWriter(c.destination, c.plan, provenance); err != nil {
			return err
		}
		c.sourceName = fit.Details.Writer
	}
	details, err := ReadDetails(c.source, fit)
	if err != nil {
		return c.writer.Append(fit, nil) // a failed fit has no details, and users may delete a details file
	}
	return c.writer.Append(fit, &details)
}

func (c *copier) closeWriter() (err error) {
	if c.writer != nil {
		err, c.writer = c.writer.Close(), nil
	}
	return err
}
