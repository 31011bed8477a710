// Package sdk holds the TypeScript and Python packages, and the tests that
// build each and run it against a real server. After a change to the API, run:
//
//	go generate ./sdk
package sdk

//go:generate go run ./generate
