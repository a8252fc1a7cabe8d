# Put REDIS_PASSWORD and VITALFEW_API_KEYS in .env, then: docker compose up --scale worker=2
# Any other VITALFEW_* setting in .env reaches the containers too.
name: vitalfew

x-vitalfew: &vitalfew
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  depends_on:
    redis:
      condition: service_healthy

services:
  api:
    <<: *vitalfew
    command: [vitalfew, serve, --workers, "0"]
    environment:
      VITALFEW_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?set it to letters and digits}@redis:6379/0
      VITALFEW_API_KEYS: ${VITALFEW_API_KEYS:?set it to tenant:key}
      # A VITALFEW_PORT in .env chooses the published port, and not the container's own.
      VITALFEW_HOST: 0.0.0.0
      VITALFEW_PORT: "8000"
    ports:
      - ${VITALFEW_PORT:-8000}:8000

  worker:
    <<: *vitalfew
    command: [vitalfew, worker, --workers, "1"]
    environment:
      VITALFEW_REDIS_URL: *redis-url
    healthcheck:
      disable: true # A worker has no port. The API's /readyz counts the warm ones.

  redis:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    command:
      - valkey-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it to letters and digits}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to letters and digits}
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 2s
      start_period: 5m
    volumes:
      - redis-data:/data

volumes:
  redis-data:
