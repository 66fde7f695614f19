# docker compose up                                       tracegrade on Postgres, at http://localhost:4318
# CITUS_PASSWORD=... docker compose up tracegrade-citus   on a Citus cluster, at http://localhost:14318
#
# The first start prints an admin key. The ports are published on this machine only, unless PUBLISH_ON=0.0.0.0.

x-tracegrade: &tracegrade
  build: .
  restart: unless-stopped
  # Requests under way get 10 s to finish, and then the evaluator ends its batch.
  stop_grace_period: 30s
  # The judge and its key, if you want one.
  env_file:
    - { path: tracegrade.env, required: false }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  restart: unless-stopped
  shm_size: 256mb
  healthcheck:
    # Over TCP, since the server that first sets up the data listens only on its socket.
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
    interval: 2s
    retries: 60

x-citus: &citus
  <<: *database
  profiles: [citus]
  image: citusdata/citus:13.2.0
  networks: [citus]
  environment:
    POSTGRES_DB: tracegrade
    # There is no default: without a password the image refuses to start.
    POSTGRES_PASSWORD: ${CITUS_PASSWORD:-}
    # The nodes sign in to each other with this.
    PGPASSWORD: ${CITUS_PASSWORD:-}

services:
  tracegrade:
    <<: *tracegrade
    ports: ["${PUBLISH_ON:-127.0.0.1}:4317:4317", "${PUBLISH_ON:-127.0.0.1}:4318:4318"]
    environment:
      TRACEGRADE_DATABASE_URL: postgres://postgres@localhost/tracegrade?host=/var/run/postgresql
    volumes: ["postgres-socket:/var/run/postgresql"]
    healthcheck: &ready
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4318/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 10s
      timeout: 5s
      start_period: 60s
    depends_on:
      postgres: { condition: service_healthy }

  # It is on no network, and so needs no password: the only way in is the socket that it shares with tracegrade.
  postgres:
    <<: *database
    image: postgres:17
    network_mode: none
    environment:
      POSTGRES_DB: tracegrade
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["postgres:/var/lib/postgresql/data", "postgres-socket:/var/run/postgresql"]

  tracegrade-citus:
    <<: *tracegrade
    profiles: [citus]
    networks: [default, citus]
    ports: ["${PUBLISH_ON:-127.0.0.1}:14317:4317", "${PUBLISH_ON:-127.0.0.1}:14318:4318"]
    environment:
      TRACEGRADE_DATABASE_URL: postgres://postgres@citus-coordinator/tracegrade
      PGPASSWORD: ${CITUS_PASSWORD:-}
    healthcheck: *ready
    depends_on:
      citus-join: { condition: service_completed_successfully }

  citus-coordinator:
    <<: *citus
    volumes: ["citus-coordinator:/var/lib/postgresql/data"]

  citus-worker-1:
    <<: *citus
    volumes: ["citus-worker-1:/var/lib/postgresql/data"]

  citus-worker-2:
    <<: *citus
    volumes: ["citus-worker-2:/var/lib/postgresql/data"]

  # The workers must have joined before tracegrade makes its tables. Running this again changes nothing.
  citus-join:
    <<: *citus
    restart: "no"
    healthcheck: { disable: true }
    command:
      - psql
      - postgres://postgres@citus-coordinator/tracegrade
      - --set=ON_ERROR_STOP=1
      - --command=select citus_set_coordinator_host('citus-coordinator', 5432)
      - --command=select citus_add_node('citus-worker-1', 5432)
      - --command=select citus_add_node('citus-worker-2', 5432)
    depends_on:
      citus-coordinator: { condition: service_healthy }
      citus-worker-1: { condition: service_healthy }
      citus-worker-2: { condition: service_healthy }

networks:
  citus: { internal: true }

volumes:
  postgres:
  postgres-socket:
  citus-coordinator:
  citus-worker-1:
  citus-worker-2:
