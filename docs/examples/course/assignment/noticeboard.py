"""A noticeboard for a club, which keeps everything in memory: noticeboard.py PORT."""

import json
import secrets
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

LONGEST_TITLE = 80
MOST_WRONG_PASSWORDS = 3

Reply = tuple[int, dict[str, Any]]
passwords: dict[str, str] = {}
tokens: dict[str, str] = {}
wrong_passwords: Counter[str] = Counter()


def new_token(name: str) -> dict[str, Any]:
    token = secrets.token_hex(16)
    tokens[token] = name
    return {"token": token}


def join(name: str, password: str) -> Reply:
    if name in passwords:
        return 409, {"error": "that name is taken"}
    passwords[name] = password
    return 201, new_token(name)


def log_in(name: str, password: str) -> Reply:
    if wrong_passwords[name] >= MOST_WRONG_PASSWORDS:
        return 429, {"error": "too many wrong passwords"}
    if passwords.get(name) != password:
        wrong_passwords[name] += 1
        return 401, {"error": "wrong name or password"}
    return 200, new_token(name)


def pin(title: str) -> Reply:
    if len(title) > LONGEST_TITLE:
        return 422, {"error": "the title is too long"}
    return 201, {"title": title}


def answer(route: str, body: Any, member: str | None) -> Reply:
    match route, body:
        case "GET /admin/members", _:
            return 200, {"count": len(passwords)}
        case "POST /members", {"name": str(name), "password": str(password)}:
            return join(name, password)
        case "POST /login", {"name": str(name), "password": str(password)}:
            return log_in(name, password)
        case "POST /notices" | "DELETE /me" | "GET /me", _ if member not in passwords:
            return 401, {"error": "sign in first"}
        case "POST /notices", {"title": str(title)}:
            return pin(title)
        case "GET /me", _:
            return 200, {"name": member}
        case "DELETE /me", _:
            del passwords[str(member)]
            return 200, {}
        case "POST /members" | "POST /login" | "POST /notices", _:
            return 400, {"error": "a field is missing, or is not text"}
        case _:
            return 404, {"error": "there is no such route"}


class Handler(BaseHTTPRequestHandler):
    def serve(self) -> None:
        try:
            body = json.loads(
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
            )
        except ValueError:
            body = None
        member = tokens.get(
            self.headers.get("Authorization", "").removeprefix("Bearer ")
        )
        status, reply = answer(f"{self.command} {self.path}", body, member)
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = serve


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
