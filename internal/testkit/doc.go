// Package testkit runs whole servers in tests, on both databases.
//
//	func TestDelivery(t *testing.T) {
//		testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
//			s := db.Start(testkit.Flags("--brand=Acme")) // or db.StartProcess, for the real binary
//			receiver := testkit.NewReceiver(t)
//			s.Workspace("acme", "standard")
//			s.Endpoint("acme", receiver.URL)
//			s.Publish("acme", "order.paid", `{"n":1}`)
//			request := receiver.Wait(1)[0]
//			s.WaitDeliveries("acme", resource.Delivered, 1)
//			testkit.Equal(t, "the User-Agent", request.Header.Get("User-Agent"), "Acme-Webhook/1.0")
//		})
//	}
//
// Starting a second server on one PostgreSQL [Storage] adds a node. Whatever a
// test starts is stopped when it ends, and its log is shown if the test failed.
// Helpers that return no error fail the test, so call them on its goroutine.
package testkit
