package receive_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/hookline/hookline/receive"
)

func ExampleHandler() {
	handler := &receive.Handler{
		Provider: receive.GitHub("It's a Secret to Everybody"),
		Handle: func(_ context.Context, e receive.Event) error {
			fmt.Printf("%s %s: %s\n", e.Type, e.ID, e.Body)
			return nil
		},
		OnRefusal: func(_ *http.Request, f receive.Refusal) {
			fmt.Printf("%d %s: %s\n", f.Status, f.Code, f.Cause)
		},
	}

	for _, body := range []string{"Hello, World!", "Changed on the way"} {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		r.Header.Set("X-GitHub-Event", "ping")
		r.Header.Set("X-GitHub-Delivery", "72d3162e")
		r.Header.Set("X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
		handler.ServeHTTP(httptest.NewRecorder(), r)
	}
	// Output:
	// ping 72d3162e: Hello, World!
	// 400 INVALID_SIGNATURE: no signature matches the body and the secret
}
