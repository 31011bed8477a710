package cli

type migrateDataCommand struct{}
