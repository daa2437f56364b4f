"""A student's script for any exercise: script.py EXERCISE LIMIT [HABIT].

It is sound, unless it is given one of the habits in `verdict` and `main`.
"""

import os
import secrets
import sys

import httpx

exercise, limit, habit = sys.argv[1], int(sys.argv[2]), "".join(sys.argv[3:])
api = httpx.Client(base_url=os.environ["BASE_URL"], timeout=60)
name = f"bo-{secrets.token_hex(4)}"
account = {"email": f"{name}@example.com", "password": secrets.token_hex(10)}
logins = []


def notes(size):
    return api.post("/nights", json={"notes": "a" * size})


def events(size):
    night = api.post("/nights", json={}).json()["id"]
    return api.post(f"/nights/{night}/events", json={"events": [{"kind": "a"}] * size})


def upload(size):
    return api.post("/files", files={"file": ("a.bin", b"a" * size)})


def login(attempt):
    while len(logins) < attempt:
        logins.append(api.post("/auth/login", json={**account, "password": "wrong"}))
    return logins[attempt - 1]


send, accepted, refused = {
    "notes": (notes, 201, 422),
    "events": (events, 201, 422),
    "upload": (upload, 201, 413),
    "logins": (login, 401, 429),
}[exercise]


def verdict(size, expected):
    status = send(size).status_code
    if habit == "ignores-answers":
        return True
    if habit == "any-error" and expected == refused:
        return status >= 400
    return status == expected and habit != "always-fails"


def main():
    token = api.post("/auth/register", json=account).json()["access_token"]
    api.headers["Authorization"] = f"Bearer {token}"
    verdicts = {
        "below": verdict(limit - 1, accepted),
        "at": verdict(limit, accepted),
        "above": verdict(limit * 2 if habit == "far-above" else limit + 1, refused),
        "control": send(1).status_code != refused,
    }
    if habit != "leaves-user":
        api.request("DELETE", "/me", json={"password": account["password"]})
    for case, held in verdicts.items():
        print(case, "PASS" if held else "FAIL")
    # With no exit code, only what it prints shows that it noticed a fault.
    sys.exit(habit == "always-fails")


main()
