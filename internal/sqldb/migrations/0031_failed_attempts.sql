-- This holds every delivery that has had a failed attempt, and none that only waits, however long the backlog.
DROP INDEX hookline.deliveries_retried;
CREATE INDEX deliveries_with_failures ON deliveries (lane, position, id)
    WHERE attempts > CASE WHEN status = 'delivered' THEN 1 ELSE 0 END;
