# Needs a .env file with five secrets: docs/operating/deploy.md has the command that writes it.
x-keylane: &keylane
  build: .
  init: true
  read_only: true
  # Any optional setting in .env, such as SMTP_URL, reaches Keylane.
  env_file: .env
  environment:
    DATABASE_URL: postgres://app:${POSTGRES_PASSWORD:?see docs/operating/deploy.md}@postgres/app
    REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/operating/deploy.md}@redis:6379
    KEYLANE_API_KEYS: ${KEYLANE_API_KEYS:?see docs/operating/deploy.md}
    KEYLANE_ADMIN_KEYS: ${KEYLANE_ADMIN_KEYS:?see docs/operating/deploy.md}
    KEYLANE_SECRET: ${KEYLANE_SECRET:?see docs/operating/deploy.md}
    HOST: 0.0.0.0
    PORT: 3000
    KEYLANE_WORKER_PORT: 3001

x-after-migrations: &after-migrations
  migrate: { condition: service_completed_successfully }
  redis: { condition: service_healthy }

x-checking: &checking
  interval: 5s
  timeout: 4s
  retries: 5
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: app
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/operating/deploy.md}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      <<: *checking
      # Over TCP, since the server that sets up a new volume listens on a socket alone.
      test: pg_isready --host 127.0.0.1 --username app

  redis:
    image: redis:7
    restart: unless-stopped
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD:?see docs/operating/deploy.md}
      --appendonly yes --appendfsync always --maxmemory 2gb --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/operating/deploy.md}
    volumes: ['redis:/data']
    healthcheck:
      <<: *checking
      test: redis-cli ping | grep -q PONG

  migrate:
    <<: *keylane
    command: migrate
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *keylane
    command: api
    restart: unless-stopped
    depends_on: *after-migrations
    ports: ['${API_ADDRESS:-127.0.0.1:3000}:3000']
    healthcheck:
      <<: *checking
      test: node -e "fetch('http://127.0.0.1:3000/readyz').then((r) => process.exit(Number(!r.ok)))"

  worker:
    <<: *keylane
    command: worker
    restart: unless-stopped
    depends_on: *after-migrations
    healthcheck:
      <<: *checking
      test: node -e "fetch('http://127.0.0.1:3001/healthz').then((r) => process.exit(Number(!r.ok)))"

volumes:
  postgres:
  redis:
