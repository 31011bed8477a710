// Package deploy tests what a server needs in production: HTTPS, secrets in files, and the Helm chart.
package deploy
