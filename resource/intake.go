package resource

import "time"

// Intake is a topic or a queue that the server publishes from, as one node finds it.
type Intake struct {
	Name     string    `json:"name" doc:"Its name in the configuration file."`
	Type     string    `json:"type" enum:"kafka,rabbitmq,sqs" doc:"The kind of broker."`
	Up       bool      `json:"up" doc:"The node is reading from it, and can store what it reads."`
	Since    time.Time `json:"since" doc:"When it last went up or down, or else when the node started."`
	Error    *string   `json:"error" doc:"Why it is down. Null while it is up, or connecting for the first time."`
	Messages int64     `json:"messages" doc:"How many the node has taken since it started, with repeats and refused ones."`
}
