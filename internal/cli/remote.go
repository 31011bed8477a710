package cli

// remote is the flags of every command that calls a running server.
type remote struct {
	URL string `default:"http://127.0.0.1:8470" help:"The server."`
	Key string `env:"HOOKLINE_KEY,HOOKLINE_ADMIN_KEY" required:"" placeholder:"KEY" help:"An API key, or the admin key."`
}
