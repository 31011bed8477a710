package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
)

// numberKey begins every payload, so that it is found inside any envelope.
const numberKey = `{"bench_event":`

// payloads are the endings of events' data: members with random values, which do not compress.
type payloads [][]byte

func newPayloads(size int) payloads {
	all := make(payloads, 17)
	for i := range all {
		for member := 0; len(all[i]) < size-64; member++ {
			all[i] = fmt.Appendf(all[i], `,"member_%d":%q`, member, rand.Text())
		}
		all[i] = append(all[i], '}')
	}
	return all
}

func (p payloads) append(to []byte, event int) []byte {
	return append(strconv.AppendInt(append(to, numberKey...), int64(event), 10), p[event%len(p)]...)
}

// recognise returns the number of the event in a body, if it is there intact.
func (p payloads) recognise(body []byte) (event int, intact bool) {
	_, rest, _ := bytes.Cut(body, []byte(numberKey))
	end := max(bytes.IndexByte(rest, ','), 0)
	event, err := strconv.Atoi(string(rest[:end]))
	return event, err == nil && event >= 0 && bytes.HasPrefix(rest[end:], p[event%len(p)])
}
