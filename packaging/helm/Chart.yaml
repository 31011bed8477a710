apiVersion: v2
name: hookline
description: A self-hosted webhook server, on SQLite or PostgreSQL
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
