package service

// verb returns the audit action for a call that creates or updates.
func verb(thing string, created bool) string {
	if created {
		return thing + ".created"
	}
	return thing + ".updated"
}

// unlessEqual returns a field that was given, or nil if it only repeats the present value.
func unlessEqual[T comparable](given *T, present T) *T {
	if given != nil && *given == present {
		return nil
	}
	return given
}
