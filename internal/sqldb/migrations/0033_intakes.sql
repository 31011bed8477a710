-- The outbox also keeps the messages from brokers that were refused, or must wait for their workspace's share.
ALTER TABLE hookline.outbox ADD COLUMN intake TEXT NOT NULL DEFAULT '';
ALTER TABLE hookline.outbox ADD COLUMN message_id BYTEA;
-- The message could not be read as an event, and "data" holds it whole.
ALTER TABLE hookline.outbox ADD COLUMN malformed BOOLEAN NOT NULL DEFAULT FALSE;

CREATE UNIQUE INDEX outbox_by_message ON outbox (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX outbox_waiting_messages ON outbox (workspace_id) WHERE refused_at = 0 AND intake <> '';

-- PostgreSQL has this index already.
/*sqlite:
CREATE INDEX outbox_waiting_by_workspace ON outbox (substr(workspace_id, 1, 256), id) WHERE refused_at = 0;
*/
