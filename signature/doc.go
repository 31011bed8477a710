// Package signature signs and verifies webhooks with HMAC-SHA256.
//
// A receiver needs only a [Verifier]. Give it the request's body exactly as it
// arrived: JSON that was parsed and written again no longer matches.
//
// The package depends on the standard library alone.
package signature
