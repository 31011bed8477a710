package api

// exampleBodies holds a request body for each operation that needs one, by the operation's name.
// A test sends each to a server, as the reference shows it.
var exampleBodies = map[string]string{
	"publish":      `{"type":"order.paid","subject":"order_42","data":{"total":"19.90"}}`,
	"publishBatch": `{"events":[{"workspace":"acme","type":"order.paid","data":{"total":"19.90"}}]}`,
	"broadcast":    `{"type":"terms.changed","data":{"version":3}}`,
	"putEventType": `{"description":"An order was paid.","example":{"total":"19.90"}}`,
	"applyCatalog": `{"dry_run":true,"event_types":[{"name":"order.paid","description":"An order was paid.","group":"Orders"}]}`,

	"createEndpoint":   `{"url":"https://example.com/webhooks","event_types":["order.*"],"description":"Orders"}`,
	"putEndpoint":      `{"url":"https://example.com/webhooks","event_types":["order.*"]}`,
	"patchEndpoint":    `{"event_types":["order.*","invoice.paid"]}`,
	"previewFilter":    `{"filter":"data.total > 100"}`,
	"previewTransform": `{"transform":"{'kind': event_type, 'total': data.total}"}`,
	"testURL":          `{"url":"https://example.com/webhooks"}`,

	"cancelDeliveries": `{"subject":"order_42"}`,
	"replayEndpoint":   `{"since":"2027-01-01T12:00:00Z"}`,
	"replayAll":        `{"since":"2027-01-01T12:00:00Z","until":"2027-01-01T14:00:00Z"}`,
	"setPause":         `{"paused":true}`,

	"putWorkspace":      `{"name":"Acme Outfitters"}`,
	"markNotification":  `{"read":true}`,
	"markNotifications": `{"read":true}`,
	"importWorkspaces": `{"dry_run":true,"workspaces":[{"workspace":"globex","endpoints":[{"id":"orders",` +
		`"url":"https://example.com/webhooks","signing_secret":"whsec_dGhlIG9sZCBzZW5kZXIncyBzZWNyZXQh"}]}]}`,

	"createSource":       `{"provider":"github","signing_secret":"the-secret-that-you-gave-github"}`,
	"patchSource":        `{"description":"Payments"}`,
	"rotateSourceSecret": `{"signing_secret":"whsec_theProvidersNewSecret","grace_seconds":3600}`,

	"createKey":        `{"scope":"read","name":"Reports","workspace":"acme"}`,
	"putStaff":         `{"role":"operator","email":"sam@example.com"}`,
	"putMember":        `{"role":"owner","email":"ann@example.com"}`,
	"createPortalLink": `{"member":"user_7"}`,
	"inviteStaff":      `{"send":true}`,
	"createInvitation": `{"member":"user_7"}`,
}
