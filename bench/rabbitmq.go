package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// consume gives each endpoint an exchange, and receives from all of them through one durable queue.
// The broker deletes them all when the run ends.
func (r *receivers) consume(ctx context.Context) error {
	conn, err := amqp.Dial(r.broker.String())
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	const durable, autoDelete, autoAck = true, true, true
	r.queue = "bench-" + rand.Text() + "-"
	if _, err := channel.QueueDeclare(r.queue, durable, autoDelete, false, false, nil); err != nil {
		return err
	}
	for endpoint := range r.workspaces * r.fanOut {
		if err := channel.ExchangeDeclare(r.exchange(endpoint), amqp.ExchangeFanout, durable, autoDelete, false, false, nil); err != nil {
			return err
		}
		if err := channel.QueueBind(r.queue, "", r.exchange(endpoint), false, nil); err != nil {
			return err
		}
	}
	deliveries, err := channel.Consume(r.queue, "", autoAck, false, false, false, nil)
	if err != nil {
		return err
	}
	go func() {
		for delivery := range deliveries {
			endpoint, _ := strconv.Atoi(strings.TrimPrefix(delivery.Exchange, r.queue)) // anything else counts as misdirected
			r.record(endpoint, delivery.Body)
		}
	}()
	return nil
}

func (r *receivers) exchange(endpoint int) string { return r.queue + strconv.Itoa(endpoint) }

func (r *receivers) exchangeEndpoint(a api, endpoint int) string {
	password, _ := r.broker.User.Password()
	return fmt.Sprintf(a.exchange, r.broker, r.broker.Host, r.broker.User.Username(), password, r.exchange(endpoint))
}
