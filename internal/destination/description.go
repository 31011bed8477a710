package destination

import "github.com/hookline/hookline/resource"

// Description is the one account of a kind. Its form, the checks of its fields, its part of
// the OpenAPI description and its guide all follow from it. Its text is plain, and is for customers.
type Description struct {
	Title string // such as "Amazon SQS"
	// Summary says, in a sentence, what arrives.
	Summary string
	Fields  []Field
	// Guide is a few paragraphs: how a message is laid out, how to verify it, and the service's limits.
	Guide []string
	// Rights returns the least that Hookline must be granted. The settings may be incomplete, as in an empty form.
	Rights func(resource.Destination) Rights
	// Place names where valid settings lead, such as a queue and its host, and shows no secret.
	Place func(resource.Destination) string
	// Unsigned marks a kind whose receiver verifies nothing, so that its owner is shown no signing secret.
	Unsigned bool
	// Batches marks a kind that takes an endpoint's batch setting.
	Batches bool
}

// OrderHelp goes in the help of each kind whose service keeps an order, since its user expects that to be enough.
const OrderHelp = "For events to arrive in order, also turn on the endpoint's ordering, which is off by default."

// RightsFor returns the least that Hookline must be granted, which is nothing for a kind that does not say.
func (d Description) RightsFor(s resource.Destination) Rights {
	if d.Rights == nil {
		return Rights{}
	}
	return d.Rights(s)
}

// Field is a field of [resource.Destination] that a kind uses. The kind refuses any other.
type Field struct {
	Name    string // in JSON
	Label   string
	Help    string
	Example string
	// Choices, if there are any, are the only values allowed.
	Choices  []string
	Required bool
	// Multiline allows line breaks, as in a key file.
	Multiline bool
	// Secret makes the field write-only.
	Secret bool
	// Routes marks a field that decides where the secrets go, or how safely. When it changes, they must be given again.
	Routes bool
	// Unavailable marks a field that the operator has not set this server up for. A form leaves it out.
	Unavailable bool
}

// Rights says what to grant at the service.
type Rights struct {
	Explanation string
	// Policy is a document or a command to copy, if the service has one.
	Policy string
}
