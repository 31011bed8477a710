package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestSDKsMatchTheAPI(t *testing.T) {
	files, err := generate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for path := range outputs {
		committed, err := os.ReadFile(filepath.Join("..", path))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(committed, files[path]) {
			t.Errorf("sdk/%s is out of date: run `go generate ./sdk`", path)
		}
	}
}
