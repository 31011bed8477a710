package cli

type backupCommand struct{}
