-- An event for every workspace. It goes to them in the order of their ids, from after reached up to last_workspace.
CREATE TABLE hookline.broadcasts (
    id             BIGINT PRIMARY KEY,
    type           TEXT NOT NULL,
    status         TEXT NOT NULL,
    reached        BIGINT NOT NULL DEFAULT 0,
    last_workspace BIGINT NOT NULL,
    workspaces     BIGINT NOT NULL,
    published      BIGINT NOT NULL DEFAULT 0,
    refused        BIGINT NOT NULL DEFAULT 0,
    deliveries     BIGINT NOT NULL DEFAULT 0,
    finished_at    BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX broadcasts_by_finish ON broadcasts (finished_at, id);

-- What a broadcast says. It is kept while the broadcast spreads, and for as long as any of its events needs the data.
-- Those events hold the reference in place of data of their own (see store/payload.go).
CREATE TABLE hookline.broadcast_payloads (
    broadcast BIGINT PRIMARY KEY,
    reference BYTEA NOT NULL UNIQUE,
    subject   TEXT NOT NULL,
    labels    TEXT NOT NULL,
    full_size INTEGER NOT NULL,
    data      BYTEA NOT NULL
);

-- A broadcast's events that have been neither erased nor removed.
CREATE TABLE hookline.broadcast_events (
    event     BIGINT PRIMARY KEY,
    broadcast BIGINT NOT NULL
);
CREATE INDEX broadcast_events_by_broadcast ON broadcast_events (broadcast);

CREATE TABLE hookline.broadcast_refusals (
    broadcast BIGINT NOT NULL,
    workspace BIGINT NOT NULL,
    reason    TEXT NOT NULL,
    PRIMARY KEY (broadcast, workspace)
) /*sqlite: WITHOUT ROWID */;
CREATE INDEX broadcast_refusals_by_workspace ON broadcast_refusals (workspace);
