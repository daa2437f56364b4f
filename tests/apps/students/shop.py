"""An app with a limit in each place that a value can travel in: shop.py PORT. It keeps its members in a file."""

import json
import os
import sys
from collections import Counter
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

MEMBERS = os.environ.get("MEMBERS", "members.txt")
handles, pings = set(), Counter()


def depth(value):
    inner = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list)
        else None
    )
    return 0 if inner is None else 1 + max(map(depth, inner), default=0)


def within(least, size, most):
    return 201 if least <= size <= most else 422


def answer(path, query, headers, body):
    match path.split("/")[1:]:
        case ["join"]:
            with open(MEMBERS, "a") as members:
                members.write("x")
            return 201
        case ["leave"]:
            os.truncate(MEMBERS, 0)
            return 200
        case ["empty"]:
            return 409 if os.path.exists(MEMBERS) and os.path.getsize(MEMBERS) else 200
        case ["shelves", _, "tags"]:
            tags = json.loads(body)["shelf"]["tags"]
            return within(1, len(tags), 5) if len(set(tags)) == len(tags) else 400
        case ["handles"]:
            handle = parse_qs(body.decode()).get("handle", [""])[0]
            if handle in handles:
                return 409
            handles.add(handle)
            return within(0, len(handle), 12)
        case ["price"]:
            return within(0.5, float(query["amount"][0]), 9.5)
        case ["search"]:
            return within(0, len(query.get("q", [""])[0]), 30)
        case ["words", word]:
            return within(0, len(unquote(word)), 15)
        case ["note"]:
            return within(0, len(body), 300)
        case ["tree"]:
            return within(0, depth(json.loads(body)["tree"]), 6)
        case ["photos"]:
            form = BytesParser().parsebytes(
                f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body
            )
            parts = {
                part.get_param("name", header="Content-Disposition"): part
                for part in form.get_payload()
            }
            return (
                within(0, len(parts["photo"].get_payload(decode=True)), 2000)
                if "album" in parts
                else 400
            )
        case ["ping"]:
            pings[headers["X-Key"]] += 1
            return 200 if pings[headers["X-Key"]] <= 2 else 429
    return 404


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        try:
            status = answer(address.path, parse_qs(address.query), self.headers, body)
        except (KeyError, TypeError, ValueError):
            status = 400
        self.send_response(status)
        self.end_headers()

    do_GET = do_POST = do_PUT = serve


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
