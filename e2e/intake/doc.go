// Package intake tests publishing from Kafka, RabbitMQ and SQS.
package intake
