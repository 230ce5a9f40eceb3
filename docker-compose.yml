# Run `make .env` once, then `docker compose up --detach`.
# The first administrator's password and key are in `docker compose logs migrate`.

x-rmserver: &rmserver
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://rmserver:${POSTGRES_PASSWORD:?run make .env}@postgres:5432/rmserver
    REDIS_URL: redis://redis:6379/0
    RMSERVER_ALLOWED_HOSTS: ${RMSERVER_ALLOWED_HOSTS:-localhost}
    RMSERVER_HTTPS: ${RMSERVER_HTTPS:-false}
    RMSERVER_TRUSTED_PROXIES: ${RMSERVER_TRUSTED_PROXIES:-}
    RMSERVER_WEBHOOK_HOSTS: ${RMSERVER_WEBHOOK_HOSTS:-}
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-healthcheck: &healthcheck
  interval: 15s
  timeout: 10s
  start_period: 30s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: rmserver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
    volumes:
      # If the volume was written by another major version, the container exits without changing
      # it. CHANGELOG.md explains how to move the data to a new volume.
      - ${POSTGRES_VOLUME:-postgres}:/var/lib/postgresql
    healthcheck:
      <<: *healthcheck
      interval: 5s
      # Over TCP: the temporary server that initializes a volume listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rmserver]

  redis:
    image: redis:8
    restart: unless-stopped
    # Persistence is off, because pending jobs are requeued from the database.
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *healthcheck
      interval: 5s
      test: [CMD, redis-cli, ping]

  migrate:
    <<: *rmserver
    command: [rmserver, prepare]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *rmserver
    command: [rmserver, run, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${RMSERVER_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz", timeout=5)

  worker:
    <<: *rmserver
    command: [rmserver, run, worker]
    # Niceness does not apply across containers. A low CPU share gives web requests priority.
    cpu_shares: 16
    healthcheck:
      <<: *healthcheck
      test: [CMD, rmserver, readiness, --only, workers]

  beat:
    <<: *rmserver
    command: [rmserver, run, beat]
    healthcheck:
      <<: *healthcheck
      test: [CMD, rmserver, readiness, --only, beat]

volumes:
  data:
  postgres:
  postgres18:
