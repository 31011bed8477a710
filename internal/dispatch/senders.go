package dispatch

import "time"

// senderIdleTime is how long a goroutine waits for another attempt to make.
const senderIdleTime = time.Second

// senders runs each attempt at once, on a goroutine that has made one before if
// any is free. A new one would first have to grow its stack, several times.
type senders chan func()

func (s senders) run(attempt func()) {
	select {
	case s <- attempt:
	default:
		go s.work(attempt)
	}
}

func (s senders) work(attempt func()) {
	idle := time.NewTimer(senderIdleTime)
	for {
		attempt()
		idle.Reset(senderIdleTime)
		select {
		case attempt = <-s:
		case <-idle.C:
			return
		}
	}
}
