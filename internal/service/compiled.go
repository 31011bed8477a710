package service

import "sync"

// maxCompiled bounds a cache of compiled expressions. Past it, one leaves at random.
const maxCompiled = 4096

// compiled remembers what source text compiled to.
type compiled[T any] struct {
	compile func(string) (*T, error)
	mu      sync.RWMutex
	known   map[string]*T
}

func (c *compiled[T]) get(source string) (*T, error) {
	c.mu.RLock()
	value := c.known[source]
	c.mu.RUnlock()
	if value != nil {
		return value, nil
	}
	value, err := c.compile(source)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[string]*T{}
	}
	for other := range c.known {
		if len(c.known) < maxCompiled {
			break
		}
		delete(c.known, other)
	}
	c.known[source] = value
	return value, nil
}
