-- The tables hold what happened. What an account may do is worked out from
-- them when asked, so nothing is ever taken away that must later be put back.
-- A refund or a dispute may arrive before its charge: hence no foreign keys.

CREATE TABLE IF NOT EXISTS purchases (
    charge  TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    plan    TEXT NOT NULL,    -- 'subscription', 'year', or '' for credits alone
    expires INTEGER NOT NULL, -- of the plan, in Unix seconds
    credits INTEGER NOT NULL  -- pages not used yet
);
CREATE INDEX IF NOT EXISTS purchases_account ON purchases (account);

CREATE TABLE IF NOT EXISTS refunds (
    id      TEXT PRIMARY KEY,
    charge  TEXT NOT NULL,
    status  TEXT NOT NULL,
    version INTEGER NOT NULL,
    auto    INTEGER NOT NULL,
    alerted INTEGER NOT NULL DEFAULT FALSE,
    failed  INTEGER AS (status IN ('failed', 'canceled'))
);
CREATE INDEX IF NOT EXISTS refunds_charge ON refunds (charge);

CREATE TABLE IF NOT EXISTS disputes (
    id      TEXT PRIMARY KEY,
    charge  TEXT NOT NULL,
    status  TEXT NOT NULL,
    version INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS disputes_charge ON disputes (charge);

-- A code belongs to no charge, so no refund or dispute can reach it.
CREATE TABLE IF NOT EXISTS redeemed_codes (
    account TEXT NOT NULL,
    code    TEXT NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (account, code)
);

CREATE VIEW IF NOT EXISTS standing AS
SELECT *, NOT refunded AND NOT disputed AS good FROM (
    SELECT p.*,
        EXISTS (SELECT 1 FROM refunds WHERE charge = p.charge AND status = 'succeeded') AS refunded,
        EXISTS (SELECT 1 FROM refunds WHERE charge = p.charge AND auto AND NOT failed) AS auto,
        EXISTS (SELECT 1 FROM refunds WHERE charge = p.charge AND auto AND failed) AS auto_failed,
        EXISTS (SELECT 1 FROM disputes WHERE charge = p.charge
            AND status NOT IN ('won', 'warning_closed', 'prevented')) AS disputed
    FROM purchases p
);
