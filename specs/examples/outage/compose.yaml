# An API with a connection pool, in front of PostgreSQL. `scripts/install` builds both images.
services:
  api:
    image: fencepost-example-api
    pull_policy: never
    environment:
      DATABASE_URL: postgresql+psycopg2://postgres:only-an-example@db/postgres
      FAULT: ${FAULT:-}
    ports:
      - 127.0.0.1:${API_PORT:-8000}:8000
    # While `db` is stopped its name is unknown. By default, finding that out takes ten seconds.
    dns: 127.0.0.1
    dns_search: .
    dns_opt: ["timeout:1", "attempts:1"]
    depends_on:
      - db

  db:
    image: fencepost-example-db
    pull_policy: never
    command: postgres ${POSTGRES_FLAGS:-}
    volumes:
      - data:/var/lib/postgresql/data

volumes:
  data:
