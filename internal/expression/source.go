package expression

import "github.com/hookline/hookline/internal/filter"

// source is the text of a filter or a transform.
type source interface {
	length() int
	// compile fills in an entry, and returns its program unless there is an error.
	compile(*entry) (*filter.Program, error)
}

type (
	filterText    string
	transformText string
)

func (t filterText) length() int    { return len(t) }
func (t transformText) length() int { return len(t) }

func (t filterText) compile(e *entry) (_ *filter.Program, err error) {
	if e.filter, err = filter.Compile(string(t)); err != nil {
		return nil, err
	}
	return e.filter.Program, nil
}

func (t transformText) compile(e *entry) (_ *filter.Program, err error) {
	if e.transform, err = filter.CompileTransform(string(t)); err != nil {
		return nil, err
	}
	return e.transform.Program, nil
}
