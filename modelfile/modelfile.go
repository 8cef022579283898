// Package modelfile saves fitted models, one for each output, and restores them.
//
// A model is determined by its structure, its hyperparameters and its
// identification data, so the file holds those. Restoring it repeats the last
// solve of the fit, and none of the tuning.
package modelfile

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	formatName     = "montecarlo model"
	currentVersion = 2
	// maxFileBytes is the size of the largest file that is read.
	maxFileBytes = 4 << 30
)

// document is a model file: the keys of one model, or a list of several.
type document struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	*Model
	Outputs []Model `json:"outputs,omitempty"`
}

// Encode returns the file of one or more models.
func Encode(models ...Model) ([]byte, error) {
	file := document{Format: formatName, Version: currentVersion}
	for _, model := range models {
		model.Checksum = model.computeChecksum()
		file.Outputs = append(file.Outputs, model)
	}
	if len(models) == 1 {
		file.Model, file.Outputs = &file.Outputs[0], nil
	}
	text, err := json.Marshal(file, jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// Read reads and checks the models of a file.
func Read(path string) ([]Model, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d GiB for a model file", path, maxFileBytes>>30)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	models, err := Decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return models, nil
}

// Decode checks the contents of a model file, and returns its models.
func Decode(text []byte) ([]Model, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var file document
	err = json.Unmarshal(text, &file)
	switch {
	case file.Format != formatName && (err == nil || !bytes.Contains(text, []byte(formatName))):
		return nil, errors.New("this is not a model file; fit --save writes one")
	case file.Version > currentVersion:
		return nil, fmt.Errorf("the model file has version %d, and this program reads up to version %d; use a newer montecarlo", file.Version, currentVersion)
	case err != nil:
		return nil, fmt.Errorf("the model file is corrupt: %w", addLocation(err))
	case file.Version < 1 || (file.Model == nil) == (len(file.Outputs) == 0):
		return nil, errors.New("the model file is corrupt: it needs a version, and either one model or a list of outputs")
	case file.Model != nil:
		file.Outputs = []Model{*file.Model}
	}
	for i := range file.Outputs {
		model := &file.Outputs[i]
		model.version = file.Version
		err := model.check()
		if count := model.CountInputs(len(file.Outputs)); err == nil && (count < 1 || count != file.Outputs[0].CountInputs(len(file.Outputs))) {
			err = errors.New("its models differ in their number of inputs")
		}
		if err != nil {
			return nil, fmt.Errorf("the model file is corrupt: %w", err)
		}
	}
	return file.Outputs, nil
}

// addLocation prefixes a JSON error with its byte offset or key.
func addLocation(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		key := strings.TrimPrefix(string(mismatch.JSONPointer), "/")
		return fmt.Errorf("%s: %w", key, cmp.Or(mismatch.Err, fmt.Errorf("unexpected %s", mismatch.JSONKind)))
	}
	return err
}
