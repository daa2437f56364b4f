"""Serves docs/examples/grpc/notes.proto: grpc_notes.py PORT LONGEST."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

PORT, LONGEST = map(int, sys.argv[1:])


def text_of(note):
    """A note is one tag, a length whose last byte is under 128, and the text."""
    end = next((at for at in range(1, len(note)) if note[at] < 128), 0)
    return note[end + 1 :].decode()


def save(note, context):
    if len(text_of(note)) > LONGEST:
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "too long")
    return note


notes = grpc.method_handlers_generic_handler(
    "Notes", {"Save": grpc.unary_unary_rpc_method_handler(save)}
)
server = grpc.server(ThreadPoolExecutor(2), [notes])
server.add_insecure_port(f"127.0.0.1:{PORT}")
server.start()
server.wait_for_termination()
