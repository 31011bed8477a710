package resource

// The types of destination.
const (
	DestinationFeed        = "feed" // It is sent nothing: its owner reads the feed.
	DestinationSlack       = "slack"
	DestinationTeams       = "teams"
	DestinationDiscord     = "discord"
	DestinationSQS         = "sqs"
	DestinationS3          = "s3"
	DestinationKinesis     = "kinesis"
	DestinationEventBridge = "eventbridge"
	DestinationKafka       = "kafka"
	DestinationRabbitMQ    = "rabbitmq"
	DestinationPubSub      = "pubsub"
	DestinationServiceBus  = "servicebus"
)

// Destination is where an endpoint's deliveries go, in place of a URL. Each type uses some of the fields.
type Destination struct {
	Type string `json:"type" doc:"The kind of destination. A feed is sent nothing: its owner reads it."`

	URL   string `json:"url,omitempty" doc:"A chat channel's webhook URL, or a broker's URL."`
	Topic string `json:"topic,omitempty" doc:"The topic to publish to."`
	Queue string `json:"queue,omitempty" doc:"The queue to send to."`

	QueueURL        string `json:"queue_url,omitempty" doc:"The URL of an SQS queue."`
	Stream          string `json:"stream,omitempty" doc:"The name or ARN of a Kinesis data stream."`
	Bus             string `json:"bus,omitempty" doc:"The name or ARN of an EventBridge event bus."`
	Bucket          string `json:"bucket,omitempty" doc:"The name of an S3 bucket."`
	Prefix          string `json:"prefix,omitempty" doc:"What each object's key begins with."`
	Region          string `json:"region,omitempty" doc:"The AWS region."`
	Endpoint        string `json:"endpoint,omitempty" doc:"The URL of a compatible service, in place of the provider's own."`
	AccessKeyID     string `json:"access_key_id,omitempty" doc:"The id of an AWS access key."`
	SecretAccessKey string `json:"secret_access_key,omitempty" doc:"That key's secret."`
	RoleARN         string `json:"role_arn,omitempty" doc:"An IAM role to assume, in place of an access key."`
	ExternalID      string `json:"external_id,omitempty" doc:"What the role's trust policy must require. The server sets it for the workspace."`

	Brokers       []string `json:"brokers,omitempty" doc:"Kafka brokers, each as host:port."`
	TLS           *bool    `json:"tls,omitempty" doc:"False connects without TLS, which only a network that the operator has allowed may do."`
	CAPEM         string   `json:"ca_pem,omitempty" doc:"The authority that signed the broker's certificate, in PEM, if it is not a public one."`
	SASLMechanism string   `json:"sasl_mechanism,omitempty" doc:"How the username and password are presented."`
	Username      string   `json:"username,omitempty" doc:"The user to connect as."`
	Password      string   `json:"password,omitempty" doc:"That user's password."`
	Exchange      string   `json:"exchange,omitempty" doc:"The RabbitMQ exchange. Empty for the default one."`
	RoutingKey    string   `json:"routing_key,omitempty" doc:"The routing key. Empty for the event's type."`

	ServiceAccountKey string `json:"service_account_key,omitempty" doc:"The JSON key file of a Google service account."`
	ConnectionString  string `json:"connection_string,omitempty" doc:"The connection string of a Service Bus shared access policy."`
}

// What a field of a destination holds.
const (
	FieldText    = "text"
	FieldList    = "list"
	FieldBoolean = "boolean"
)

// DestinationKinds is what a workspace needs to know to choose a destination, and to prepare it.
type DestinationKinds struct {
	Data       []DestinationKind `json:"data" doc:"In order of type."`
	ExternalID string            `json:"external_id" doc:"What the trust policy of a role_arn must require. It never changes."`
}

// DestinationKind describes one type of destination.
type DestinationKind struct {
	Type    string             `json:"type" doc:"What a destination of this kind has as its type."`
	Title   string             `json:"title" doc:"Its name, for people."`
	Summary string             `json:"summary" doc:"What arrives."`
	Fields  []DestinationField `json:"fields" doc:"The fields that it takes, in the order of a form."`
	Guide   []string           `json:"guide" doc:"Paragraphs on a message's layout, verifying it, and the service's limits."`
	Rights  string             `json:"rights" doc:"The least that must be granted at the service, in words."`
	Policy  string             `json:"policy" doc:"A document or a command that grants it, if the service has one."`
	Signed  bool               `json:"signed" doc:"Its messages carry a signature."`
	Batches bool               `json:"batches" doc:"It takes an endpoint's batch setting."`
	Offered bool               `json:"offered" doc:"The portal offers it. The API takes every kind."`
}

// DestinationField describes a field of a [Destination], as one kind uses it.
type DestinationField struct {
	Name      string   `json:"name" doc:"Its name in a destination."`
	Type      string   `json:"type" enum:"text,list,boolean" doc:"What it holds."`
	Label     string   `json:"label" doc:"Its name, for people."`
	Help      string   `json:"help" doc:"What to put in it."`
	Example   string   `json:"example" doc:"A value that it might have, or empty."`
	Choices   []string `json:"choices,omitempty" doc:"The only values allowed. Left out if any is."`
	Required  bool     `json:"required" doc:"It must be given."`
	Multiline bool     `json:"multiline" doc:"It may hold line breaks."`
	Secret    bool     `json:"secret" doc:"It is write-only. It is shown as ****, and giving **** keeps it."`
	Routes    bool     `json:"routes" doc:"When it changes, the secrets must be given again."`

	Unavailable bool `json:"unavailable" doc:"This server is not set up for it, so a form should leave it out."`
}
