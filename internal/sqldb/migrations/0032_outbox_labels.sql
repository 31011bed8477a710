-- These are as an event's, but unchecked.
ALTER TABLE hookline.outbox ADD COLUMN labels TEXT NOT NULL DEFAULT '';
ALTER TABLE hookline.outbox ADD COLUMN deliver_at BIGINT NOT NULL DEFAULT 0;

/*postgres:
-- This has a name of its own. Hosts' grants name the arguments of publish, and an overload would make their calls ambiguous.
CREATE FUNCTION hookline.publish_with(workspace text, type text, data text,
    subject text DEFAULT NULL, idempotency_key text DEFAULT NULL, callback_url text DEFAULT NULL,
    uid text DEFAULT NULL, tags text[] DEFAULT NULL, channels text[] DEFAULT NULL, deliver_at timestamptz DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry bigint;
BEGIN
    INSERT INTO hookline.outbox (created_at, workspace_id, type, subject, idempotency_key, callback_url, data, labels, deliver_at)
    VALUES (extract(epoch FROM clock_timestamp()) * 1e6, coalesce(workspace, ''), coalesce(type, ''),
        coalesce(subject, ''), coalesce(idempotency_key, ''), coalesce(callback_url, ''),
        convert_to(btrim(coalesce(data, ''), E' \t\r\n'), 'UTF8'),
        json_build_object('uid', uid, 'tags', tags, 'channels', channels)::text,
        -- An infinite time has no number, and would fail the host's transaction.
        extract(epoch FROM least(greatest(deliver_at, 'epoch'), '9999-01-01Z')) * 1e6)
    RETURNING id INTO entry;
    RETURN entry;
END $$;

CREATE FUNCTION hookline.publish_with(workspace text, type text, data json,
    subject text DEFAULT NULL, idempotency_key text DEFAULT NULL, callback_url text DEFAULT NULL,
    uid text DEFAULT NULL, tags text[] DEFAULT NULL, channels text[] DEFAULT NULL, deliver_at timestamptz DEFAULT NULL)
RETURNS bigint
RETURN hookline.publish_with(workspace, type, data::text, subject, idempotency_key, callback_url, uid, tags, channels, deliver_at);

CREATE FUNCTION hookline.publish_with(workspace text, type text, data jsonb,
    subject text DEFAULT NULL, idempotency_key text DEFAULT NULL, callback_url text DEFAULT NULL,
    uid text DEFAULT NULL, tags text[] DEFAULT NULL, channels text[] DEFAULT NULL, deliver_at timestamptz DEFAULT NULL)
RETURNS bigint
RETURN hookline.publish_with(workspace, type, data::text, subject, idempotency_key, callback_url, uid, tags, channels, deliver_at);

REVOKE ALL ON FUNCTION
    hookline.publish_with(text, text, text, text, text, text, text, text[], text[], timestamptz),
    hookline.publish_with(text, text, json, text, text, text, text, text[], text[], timestamptz),
    hookline.publish_with(text, text, jsonb, text, text, text, text, text[], text[], timestamptz)
FROM PUBLIC;
*/
