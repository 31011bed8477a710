// Package wide times the real binary's features at a usual size and at ten or
// more times that: workspaces, endpoints in one workspace, event types and
// payloads. It runs on Linux, on SQLite, and on PostgreSQL too when
// HOOKLINE_TEST_POSTGRES is set:
//
//	go test ./bench/wide -run '^$' -bench . -benchtime 1x -timeout 30m
//
// Each step prints a line. That of a whole job, such as an import, should grow
// with the size and no faster. That of one call is a median.
package wide
