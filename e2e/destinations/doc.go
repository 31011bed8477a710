// Package destinations puts every kind of destination through the same tests, against real services where they can be had.
// A new kind needs a line in the table in kinds_test.go.
package destinations
