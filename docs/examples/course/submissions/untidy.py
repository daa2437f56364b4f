"""Tests both limits well, and leaves its member behind."""

import json
import os
import secrets
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(
    method: str, path: str, body: dict[str, str], token: str = ""
) -> tuple[int, Any]:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    request = Request(
        os.environ["BASE_URL"] + path, json.dumps(body).encode(), headers, method=method
    )
    try:
        with urlopen(request, timeout=5) as reply:
            return reply.status, json.load(reply)
    except HTTPError as refusal:
        return refusal.code, None


def main() -> int:
    name = f"student-{secrets.token_hex(4)}"
    token = call("POST", "/members", {"name": name, "password": secrets.token_hex(8)})[
        1
    ]["token"]

    def pin(length: int) -> int:
        return call("POST", "/notices", {"title": "a" * length}, token)[0]

    def guess() -> int:
        return call("POST", "/login", {"name": name, "password": "a wrong one"})[0]

    verdicts = {
        "title below": pin(79) == 201,
        "title at": pin(80) == 201,
        "title above": pin(81) == 422,
        "title control": pin(1) != 422,
        "logins below": [guess(), guess()] == [401, 401],
        "logins at": guess() == 401,
        "logins above": guess() == 429,
    }
    for case, held in verdicts.items():
        print(f"{case}: {'pass' if held else 'fail'}")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
