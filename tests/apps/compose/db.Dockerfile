# build-images gathers `root` from this machine's PostgreSQL.
FROM scratch
COPY root /
COPY --chown=999 empty /var/lib/postgresql/data
ENV PATH=/usr/lib/postgresql/bin:/bin PGDATA=/var/lib/postgresql/data PGHOST=127.0.0.1
USER 999
RUN initdb --no-sync --no-locale --encoding=UTF8 --wal-segsize=1 \
    && echo "host all all all scram-sha-256" >>$PGDATA/pg_hba.conf \
    && printf '%s\n' "listen_addresses = '*'" "unix_socket_directories = ''" >>$PGDATA/postgresql.conf \
    && printf '%s\n' "ALTER USER postgres PASSWORD 'only-an-example'" \
        "CREATE TABLE notes (id serial PRIMARY KEY, text text NOT NULL)" \
        | postgres --single -c exit_on_error=on postgres
# PostgreSQL's "fast" shutdown, which does not wait for clients to leave.
STOPSIGNAL SIGINT
CMD ["postgres"]
