// Package scale holds benchmarks of a server whose log has millions of
// deliveries. They run on SQLite, and on PostgreSQL too when
// HOOKLINE_TEST_POSTGRES is set:
//
//	go test ./bench/scale -run '^$' -bench . -benchtime 20x -timeout 1h -keep /var/tmp/scale
//
// Seeding takes minutes and several gigabytes. With -keep it is done once: the
// SQLite files stay in that folder, and the PostgreSQL tables in schemas named
// scale_*. Delete both when the database's schema changes.
package scale
