package main

import "net/http"

// An indexingReport is an indexer's word that a document has a new status.
type indexingReport struct {
	ID           string `json:"id"`
	TenantID     string `json:"tenant_id"`
	Database     string `json:"database"`
	SubTenantID  string `json:"sub_tenant_id"` // another name for the collection
	Collection   string `json:"collection"`
	Status       string `json:"status"`
	ErrorCode    string `json:"error_code,omitempty"`
	ErrorMessage string `json:"error_message,omitempty"`
}

// reportIndexing tells the customer when indexing ends, and not of its steps.
func (a *app) reportIndexing(r *http.Request, report indexingReport) (indexingReport, error) {
	if report.ID == "" || report.TenantID == "" || report.Database == "" || report.Collection == "" {
		return report, invalid("id, tenant_id, database and collection are required")
	}
	report.SubTenantID = report.Collection
	switch report.Status {
	case "queued", "processing":
		return report, nil
	case "completed", "errored":
		return report, a.publish(r.Context(), indexingWorkspace, event{name: "indexing.status_changed", subject: report.ID, data: report})
	}
	return report, invalid("status must be queued, processing, completed or errored")
}
