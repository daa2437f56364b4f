"""A notes API on Flask, with SQLAlchemy's connection pool in front of PostgreSQL.

FAULT plants a bug:

    hangs          while the database is away, a request waits for it
    500            while the database is away, a request crashes
    stale-once     a pooled connection is not checked, so it fails once before it is replaced
    stale-forever  a dead connection is never replaced
"""

import os
import time

from flask import Flask, abort, request
from sqlalchemy import NullPool, create_engine, event, text
from sqlalchemy.exc import DBAPIError, OperationalError

FAULT = os.environ.get("FAULT", "")
URL = os.environ["DATABASE_URL"]
IMPATIENT = {"connect_timeout": 1, "tcp_user_timeout": 1000}

app = Flask(__name__)
unpooled = create_engine(URL, connect_args=IMPATIENT, poolclass=NullPool)
pool = create_engine(
    URL,
    connect_args=IMPATIENT,
    isolation_level="AUTOCOMMIT",
    pool_pre_ping=not FAULT.startswith("stale"),
    pool_reset_on_return=None,
)

if FAULT == "stale-forever":
    kept = []

    @event.listens_for(pool, "do_connect")
    def hand_out_the_first_connection_again(dialect, _record, args, kwargs):
        if not kept:
            kept.append(dialect.connect(*args, **kwargs))
        return kept[0]


if FAULT != "500":

    @app.errorhandler(DBAPIError)
    def database_away(error):
        app.logger.error("no database at %s: %s", URL, error.orig)
        return {"error": "try again soon"}, 503


def query(sql, **values):
    while True:
        try:
            with pool.connect() as connection:
                return connection.execute(text(sql), values).mappings().first()
        except OperationalError:
            if FAULT != "hangs":
                raise
            time.sleep(0.2)


@app.get("/health")
def health():
    with unpooled.connect():
        return {"status": "ok"}


@app.get("/slow")
def slow():
    time.sleep(1.2)
    return {"status": "ok"}


@app.get("/notes")
def count_notes():
    return dict(query("SELECT count(*) FROM notes"))


@app.post("/notes")
def add_note():
    sql = "INSERT INTO notes (text) VALUES (:text) RETURNING id, text"
    return dict(query(sql, text=request.json["text"])), 201


@app.get("/notes/<int:number>")
def read_note(number):
    return dict(
        query("SELECT id, text FROM notes WHERE id = :id", id=number) or abort(404)
    )
