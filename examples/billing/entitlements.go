package main

import (
	"context"
	"database/sql"
	"time"
)

const manualCheck = "The automatic refund did not go through. Ask support to check it by hand."

// A conflict is a request that the account's state does not allow.
type conflict string

func (c conflict) Error() string { return string(c) }

const (
	errPaused        conflict = "downloads are paused while a refund is under way"
	errNoCredits     conflict = "the account has no plan, code or page credit"
	errNotRefundable conflict = "this charge cannot be refunded automatically"
)

// A status is what an account has. Times are Unix seconds, and 0 for none.
type status struct {
	SubscriptionUntil int64  `json:"subscription_until"`
	YearUntil         int64  `json:"year_until"`
	CodeUntil         int64  `json:"code_until"`
	Credits           int    `json:"credits"`
	Refunded          bool   `json:"refunded"`
	Auto              bool   `json:"auto"`
	Suspended         bool   `json:"suspended"`
	DownloadsPaused   bool   `json:"downloads_paused"`
	Message           string `json:"message,omitempty"`
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func readStatus(ctx context.Context, db querier, account string) (status, error) {
	var s status
	var needsCheck bool
	err := db.QueryRowContext(ctx, `SELECT
			ifnull(max(expires) FILTER (WHERE good AND plan = 'subscription'), 0),
			ifnull(max(expires) FILTER (WHERE good AND plan = 'year'), 0),
			(SELECT ifnull(max(expires), 0) FROM redeemed_codes WHERE account = ?1),
			ifnull(sum(credits) FILTER (WHERE good), 0),
			total(refunded) > 0,
			total(auto) > 0,
			total(disputed) > 0,
			total(auto AND NOT refunded) > 0,
			total(auto_failed AND NOT refunded) > 0
		FROM standing WHERE account = ?1`, account).Scan(
		&s.SubscriptionUntil, &s.YearUntil, &s.CodeUntil, &s.Credits,
		&s.Refunded, &s.Auto, &s.Suspended, &s.DownloadsPaused, &needsCheck)
	if needsCheck {
		s.Message = manualCheck
	}
	return s, err
}

// download allows one page: free under a plan or a code, else for one credit.
func (l *ledger) download(ctx context.Context, account string, now time.Time) error {
	return l.transact(ctx, func(tx *sql.Tx) error {
		switch s, err := readStatus(ctx, tx, account); {
		case err != nil:
			return err
		case s.DownloadsPaused:
			return errPaused
		case now.Unix() < max(s.SubscriptionUntil, s.YearUntil, s.CodeUntil):
			return nil
		case s.Credits == 0:
			return errNoCredits
		}
		_, err := tx.ExecContext(ctx, `UPDATE purchases SET credits = credits - 1 WHERE charge =
			(SELECT min(charge) FROM standing WHERE account = ? AND good AND credits > 0)`, account)
		return err
	})
}

// checkRefundable allows one automatic refund for a charge in good standing.
func (l *ledger) checkRefundable(ctx context.Context, account, charge string) error {
	var refundable bool
	err := l.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM standing
		WHERE account = ? AND charge = ? AND good AND NOT auto AND NOT auto_failed)`, account, charge).Scan(&refundable)
	if err == nil && !refundable {
		return errNotRefundable
	}
	return err
}
