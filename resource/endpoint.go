package resource

import "time"

// The states of an endpoint.
const (
	EndpointEnabled  = "enabled"
	EndpointFailing  = "failing"
	EndpointDisabled = "disabled"
)

// Why an endpoint is disabled.
const (
	DisabledByHand          = "manual"
	DisabledByFailure       = "sustained_failure"
	DisabledByResponse      = "receiver_response"
	DisabledByMemberRemoval = "member_removed"
)

// The orders in which an endpoint's deliveries may go.
const (
	OrderNone     = "none"
	OrderEndpoint = "endpoint"
	OrderSubject  = "subject"
)

// Endpoint is a URL, its subscriptions and its signing secret. A member who may
// not manage endpoints sees only its id, host, description and status.
type Endpoint struct {
	ID          string `json:"id" doc:"Its id."`
	Host        string `json:"host" doc:"The host of its URL, or the place that its destination names, such as a queue. Empty for a feed."`
	Description string `json:"description" doc:"What people call it."`
	Status      string `json:"status" enum:"enabled,failing,disabled" doc:"It is failing from a failed attempt until a success."`
	*EndpointDetail
}

// EndpointDetail is the part of an endpoint that needs the right to read.
type EndpointDetail struct {
	UID                     string            `json:"uid,omitempty" doc:"A second name, which can change, and by which Svix's API finds it too."`
	Metadata                map[string]string `json:"metadata,omitempty" doc:"Your own keys and values. Left out if there are none."`
	URL                     string            `json:"url" doc:"Any password is masked. Empty for an endpoint that has a destination."`
	Destination             *Destination      `json:"destination,omitempty" doc:"Set in place of a URL. Its secrets are shown as ****."`
	EventTypes              []string          `json:"event_types" doc:"The types that it subscribes to: names, in which * stands for any run of characters."`
	Sources                 []string          `json:"sources" doc:"The inbound sources whose events it gets, in place of published ones."`
	Channels                []string          `json:"channels,omitempty" doc:"It gets only the events that share one of these. Left out if there are none."`
	Profile                 string            `json:"profile" doc:"The contract under which its deliveries are sent."`
	Enabled                 bool              `json:"enabled" doc:"While it is false, its deliveries are dropped."`
	Paused                  bool              `json:"paused" doc:"While it is true, its deliveries wait and spend no retries."`
	DisabledReason          *string           `json:"disabled_reason" doc:"manual, sustained_failure, receiver_response or member_removed."`
	FailingSince            *time.Time        `json:"failing_since" doc:"When its attempts began to fail. Null after a success."`
	Undelivered             Undelivered       `json:"undelivered" doc:"Counts of its retained deliveries that have not arrived."`
	Headers                 map[string]string `json:"headers" doc:"Values are masked."`
	AuthKind                string            `json:"auth_kind" doc:"oauth2, certificate, oauth2_certificate for both, or empty."`
	SigningSecretConfigured bool              `json:"signing_secret_configured" doc:"Its requests are signed."`
	SigningSecret           string            `json:"signing_secret,omitempty" doc:"Only in the response that generated it. A private key is never shown."`
	SecretReadable          bool              `json:"secret_readable,omitempty" doc:"Its profile lets the secret be read again."`
	PublicKey               string            `json:"public_key,omitempty" doc:"What its receiver verifies with, if its profile signs with a key pair."`
	PreviousPublicKey       string            `json:"previous_public_key,omitempty" doc:"The one before the last rotation, while that key signs too."`
	PreviousSecretExpiresAt *time.Time        `json:"previous_secret_expires_at" doc:"When the secret before the last rotation stops signing. Null once it has."`
	SecretUnreadable        bool              `json:"secret_unreadable" doc:"A stored secret will not decrypt, or does not fit the profile. Deliveries wait until it is replaced."`
	RateLimit               int               `json:"rate_limit" doc:"Attempts a second; 0 is no limit."`
	MaxInFlight             int               `json:"max_in_flight" doc:"How many of its requests may be open at once."`
	AcceptStatuses          []int             `json:"accept_statuses,omitempty" doc:"Statuses that count as delivered, beside the profile's. Left out if there are none."`
	Batch                   *EndpointBatch    `json:"batch,omitempty" doc:"Set if its deliveries share requests."`
	Ordering                string            `json:"ordering" enum:"none,endpoint,subject" doc:"Whether a delivery waits for earlier ones: never, for all of the endpoint's, or for those with its subject."`
	Filter                  string            `json:"filter" doc:"The CEL expression that an event must pass. Empty for none."`
	FilterError             string            `json:"filter_error" doc:"Why the filter last failed on an event, whose delivery then failed."`
	Transform               string            `json:"transform,omitempty" doc:"The CEL expression whose value is the body. Left out if there is none."`
	TransformError          string            `json:"transform_error,omitempty" doc:"Why a transform last failed on an event, whose delivery then failed. Left out if none has since it was changed."`
	LastSequence            int64             `json:"last_sequence" doc:"The number of its newest delivery."`
	CreatedBy               *string           `json:"created_by" doc:"The id of the member who created it, if one did."`
	CreatedAt               time.Time         `json:"created_at" doc:"When it was created."`
	UpdatedAt               time.Time         `json:"updated_at" doc:"When it last changed."`
	ETag                    string            `json:"etag" doc:"Changes with each edit. Send it as If-Match to overwrite no newer one."`
}

// Undelivered counts an endpoint's retained deliveries that have not arrived. It leaves out tests, resends,
// erased events, and those that its filter has since rejected.
type Undelivered struct {
	Waiting int64 `json:"waiting" doc:"Pending, sending or retrying."`
	Failed  int64 `json:"failed" doc:"Out of retries, or given up."`
	Dropped int64 `json:"dropped" doc:"Not sent, as when the endpoint was disabled."`
	Capped  bool  `json:"capped" doc:"Counting stopped early, so there may be more."`
}

// EndpointInput creates, replaces or changes an endpoint.
type EndpointInput struct {
	URL                   *string           `json:"url,omitempty" doc:"A new endpoint with neither this nor a destination is read by the feed alone."`
	Destination           *Destination      `json:"destination,omitempty" doc:"In place of a URL, and given whole. A secret given as **** is kept. Changing to the feed drops the waiting deliveries."`
	EventTypes            []string          `json:"event_types,omitzero" maxItems:"500" doc:"Names, in which * stands for any run of characters: order.*, *.created, or * alone."`
	Sources               []string          `json:"sources,omitzero" nullable:"true" maxItems:"100" doc:"Receive these inbound sources' events, and no others."`
	Channels              []string          `json:"channels,omitzero" nullable:"true" maxItems:"100" doc:"Receive only the events that share one of these. With none, channels make no difference."`
	Description           *string           `json:"description,omitempty" nullable:"true" doc:"What people call it."`
	UID                   *string           `json:"uid,omitempty" nullable:"true" doc:"A second name, which can change, and by which Svix's API finds it too. A replacement that leaves it out keeps it."`
	Metadata              map[string]string `json:"metadata,omitzero" nullable:"true" doc:"Your own keys and values, up to 4096 bytes in all. They replace the earlier ones."`
	Headers               map[string]string `json:"headers,omitzero" nullable:"true" maxProperties:"32" doc:"Sent with each request; write-only."`
	ReadableHeaders       []string          `json:"readable_headers,omitzero" maxItems:"32" doc:"Names among these headers whose values are no secret. Svix's API shows them to those who may manage the endpoint."`
	Auth                  *Auth             `json:"auth,omitempty" doc:"Write-only; null or an empty object removes it."`
	Enabled               *bool             `json:"enabled,omitempty" doc:"False drops its deliveries until it is enabled again."`
	Paused                *bool             `json:"paused,omitempty" doc:"True holds its deliveries, which spend no retries."`
	SigningSecret         *string           `json:"signing_secret,omitempty" doc:"Your own secret or private key, in place of a generated one; write-only."`
	GenerateSigningSecret *bool             `json:"generate_signing_secret,omitempty" doc:"False, with no secret, asks for an unsigned endpoint."`
	RateLimit             *int              `json:"rate_limit,omitempty" nullable:"true" minimum:"0" maximum:"1000000" doc:"Attempts a second; 0 is no limit."`
	MaxInFlight           *int              `json:"max_in_flight,omitempty" minimum:"1" maximum:"1000" doc:"Open requests; 32 by default."`
	AcceptStatuses        []int             `json:"accept_statuses,omitzero" nullable:"true" maxItems:"20" doc:"Statuses from 200 to 599 that count as delivered, beside the profile's. No redirect is followed."`
	Batch                 *EndpointBatch    `json:"batch,omitempty" doc:"Send many events in one request or object; null or an empty object turns that off."`
	Ordering              *string           `json:"ordering,omitempty" enum:"none,endpoint,subject" doc:"Whether a delivery waits for earlier ones: never, for all of the endpoint's, or for those with its subject."`
	Filter                *string           `json:"filter,omitempty" nullable:"true" doc:"A CEL expression over event_type, subject, data and headers."`
	Transform             *string           `json:"transform,omitempty" nullable:"true" doc:"A CEL expression over the same, whose value, as JSON, is the whole body. For a chat service, a string is the message."`
	Profile               *string           `json:"profile,omitempty" doc:"Only the admin key or a provision key may set it."`
	CreatedBy             *string           `json:"created_by,omitempty" nullable:"true" doc:"A member's id. Only the admin key or a provision key may set it."`
}

// EndpointBatch has one signed request, or one object, carry many of an endpoint's events.
type EndpointBatch struct {
	MaxEvents int `json:"max_events,omitempty" minimum:"0" maximum:"1000" doc:"The most events in a batch; 0 turns batches off."`
	MaxWait   int `json:"max_wait,omitempty" minimum:"0" maximum:"300" doc:"Seconds that a new event may wait for its batch to fill. With 0, a batch takes what is waiting."`
}

// Auth is how Hookline proves itself to a receiver, beside the signature. With both,
// the certificate is presented to the token server too.
type Auth struct {
	OAuth2      *OAuth2      `json:"oauth2,omitempty" doc:"Client credentials that buy a bearer token for each request."`
	Certificate *Certificate `json:"certificate,omitempty" doc:"A TLS client certificate."`
}

// OAuth2 holds client credentials that buy a bearer token.
type OAuth2 struct {
	TokenURL     string   `json:"token_url" doc:"Where tokens are asked for."`
	ClientID     string   `json:"client_id" doc:"The client's id at the token server."`
	ClientSecret string   `json:"client_secret,omitempty" doc:"The client's secret at the token server. A certificate can take its place."`
	Scopes       []string `json:"scopes,omitempty" doc:"The scopes to ask for."`
	Audience     string   `json:"audience,omitempty" doc:"The audience to ask for, if the token server needs one."`
	Resource     string   `json:"resource,omitempty" doc:"The API that the token is for (RFC 8707), if the token server needs it."`
}

// Certificate is a TLS client certificate and its key.
type Certificate struct {
	CertPEM string `json:"cert_pem" doc:"The certificate and then its chain, in PEM."`
	KeyPEM  string `json:"key_pem" doc:"Its private key, in PEM and not encrypted."`
}
