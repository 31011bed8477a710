// Package endurance puts the real binary through kills, a long soak and
// overload, on loopback. Each benchmark fails if the server breaks its promise.
//
//	go test ./bench/endurance -bench Kills -kills 200
//	go test ./bench/endurance -bench Soak -soak 20m
//	go test ./bench/endurance -bench Overload -cap 256
//
// Every workspace has an endpoint for each outlet: plain HTTP, batches, a transform, S3 and Kafka.
// Some events are scheduled, and the kills and the soak run three nodes on PostgreSQL.
//
// They need Linux, and run on PostgreSQL as well when HOOKLINE_TEST_POSTGRES is
// set. To soak both engines at once, run Soak/sqlite and Soak/postgres side by side.
package endurance
