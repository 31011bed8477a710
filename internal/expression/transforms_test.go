package expression

import "testing"

func TestOnlyACostlyTransformUsesUpItsWorkspacesShare(t *testing.T) {
	e, _ := newEvaluator(1 << 30)
	const simple = `{"kind": event_type, "who": data.customer}`
	for range 1000 {
		if out, err := e.Transform(t.Context(), "acme", simple, small); err != nil || string(out.Body) != `{"kind":"","who":"c7"}` {
			t.Fatalf("got %+v, %v", out, err)
		}
	}
	var err error
	for i := 0; i < 1000 && err == nil; i++ {
		_, err = e.Transform(t.Context(), "acme", `[`+costly+`]`, wordy)
	}
	if err == nil {
		t.Error("a costly transform never has to wait")
	}
	if _, err := e.Transform(t.Context(), "globex", simple, small); err != nil {
		t.Errorf("another workspace got %v", err)
	}
}
