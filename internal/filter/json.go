package filter

import (
	"errors"
	"fmt"
	"math"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/hookline/hookline/internal/jsonenc"
)

var errBodyTooLarge = errors.New("the body is too large")

// jsonWriter writes a transform's value, and stops once that is over the limit: a small value
// can hold a great many references to a large one.
type jsonWriter struct {
	body   []byte
	limit  int
	values int
}

func (w *jsonWriter) write(value ref.Val) error {
	w.values++
	switch v := value.(type) {
	case eventObject:
		return w.add(v.text)
	case eventList:
		return w.add(v.text)
	case longNumber:
		return w.add(v.text)
	case types.Null:
		return w.add("null")
	case types.Double:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return fmt.Errorf("JSON has no number for %v: look for a division by zero", v.Value())
		}
		return w.add(formatFraction(float64(v)))
	case types.Bool, types.Int, types.Uint, types.String, types.Bytes:
		return w.add(string(jsonenc.Must(v.Value())))
	case types.Timestamp, types.Duration:
		return w.write(v.ConvertToType(types.StringType))
	case traits.Mapper:
		return w.writeObject(v)
	case traits.Lister:
		return w.writeList(v)
	}
	return fmt.Errorf("JSON has no form for a value of type %s", value.Type().TypeName())
}

func (w *jsonWriter) writeObject(object traits.Mapper) error {
	names, err := sortedKeys(object)
	if err != nil {
		return err
	}
	w.body = append(w.body, '{')
	for i, name := range names {
		if i > 0 {
			w.body = append(w.body, ',')
		}
		if err := w.add(string(jsonenc.Must(name)) + ":"); err != nil {
			return err
		}
		if err := w.write(object.Get(types.String(name))); err != nil {
			return err
		}
	}
	return w.add("}")
}

func (w *jsonWriter) writeList(list traits.Lister) error {
	w.body = append(w.body, '[')
	for i, items := 0, list.Iterator(); items.HasNext() == types.True; i++ {
		if i > 0 {
			w.body = append(w.body, ',')
		}
		if err := w.write(items.Next()); err != nil {
			return err
		}
	}
	return w.add("]")
}

func (w *jsonWriter) add(text string) error {
	if len(w.body)+len(text) > w.limit {
		return fmt.Errorf("%w: for this event it may have %d bytes", errBodyTooLarge, w.limit)
	}
	w.body = append(w.body, text...)
	return nil
}
