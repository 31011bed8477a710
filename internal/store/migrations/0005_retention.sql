-- These hold only rows that retention may take, so finding them costs the same
-- however many old rows must be kept. Other events go with their last delivery.
CREATE INDEX deliveries_finished ON deliveries (updated_at) WHERE status IN ('delivered', 'failed', 'dropped');
CREATE INDEX events_unwanted ON events (id) WHERE deliveries = 0;

CREATE INDEX mail_by_workspace ON mail (workspace);
