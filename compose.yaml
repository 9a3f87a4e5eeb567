# Two instances on one Redis: CRONCE_TOKEN=$(openssl rand -hex 24) docker compose up
x-cronce: &cronce
  build: .
  command: [serve, /etc/cronce/schedules.yaml]
  environment:
    CRONCE_REDIS_URL: redis://redis:6379
    CRONCE_TOKEN: ${CRONCE_TOKEN:?set CRONCE_TOKEN to a long random text}
  volumes:
    - ./examples/schedules.yaml:/etc/cronce/schedules.yaml:ro
  # The 30 s of --drain, and time to stop and record what is left.
  stop_grace_period: 50s
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7-bookworm
    command: [redis-server, --appendonly, 'yes', --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ['redis:/data']
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 60

  first:
    <<: *cronce
    ports: ['127.0.0.1:7410:7410']

  second:
    <<: *cronce
    ports: ['127.0.0.1:7411:7410']

volumes:
  redis:
