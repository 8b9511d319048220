# See docs/deployment.md. Keys for models and searches, and POSTGRES_PASSWORD, go in .env.
x-citewell: &citewell
  build: .
  env_file: .env
  environment:
    CITEWELL_DATABASE_URL: postgresql://citewell@postgres/citewell
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
  volumes: ["models:/models"]
  depends_on:
    postgres: {condition: service_healthy}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: citewell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "citewell"]
      interval: 3s
      retries: 20
    restart: unless-stopped

  server:
    <<: *citewell
    command: ["serve", "--host", "0.0.0.0", "--no-worker"]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *citewell
    command: ["worker"]
    healthcheck: {disable: true}  # it has no port; /ready counts the live workers
    deploy: {replicas: 2}

volumes:
  postgres:
  models:
