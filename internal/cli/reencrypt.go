package cli

type reencryptCommand struct{}
