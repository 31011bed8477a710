# Hookline on PostgreSQL. docs/guides/install.md shows how to make the three secrets in .env.
name: hookline

services:
  hookline:
    build: .
    environment:
      HOOKLINE_DATABASE_URL: postgres://hookline:${POSTGRES_PASSWORD:?see docs/guides/install.md}@postgres/hookline?sslmode=disable
      HOOKLINE_ENCRYPTION_KEYS: ${HOOKLINE_ENCRYPTION_KEYS:?see docs/guides/install.md}
      HOOKLINE_ADMIN_KEY: ${HOOKLINE_ADMIN_KEY:?see docs/guides/install.md}
    ports:
      - 127.0.0.1:8470:8470
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: ["/tmp:mode=1777"] # for `hookline config check`
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: hookline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/guides/install.md}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookline]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
