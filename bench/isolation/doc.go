// Package isolation measures, on the real binary, what receivers that hang cost
// everyone else: a healthy endpoint's latency, and the server's memory.
//
//	go test ./bench/isolation -bench . -benchtime 1x -timeout 30m
//
// PostgreSQL is measured as well when HOOKLINE_TEST_POSTGRES is set. The
// benchmarks need Linux, and an otherwise quiet machine.
package isolation
