"""Checks that the practice app takes notes of 5000 characters, and no more."""

import os
import secrets
import sys

import httpx

LIMIT = 5000
ACCEPTED, REFUSED = 201, 422


def answers(api: httpx.Client, length: int, status: int) -> bool:
    return api.post("/nights", json={"notes": "a" * length}).status_code == status


def main() -> int:
    password = secrets.token_hex(10)
    account = {"email": f"ada-{secrets.token_hex(4)}@example.com", "password": password}
    with httpx.Client(base_url=os.environ["BASE_URL"]) as api:
        user = api.post("/auth/register", json=account).raise_for_status().json()
        api.headers["Authorization"] = f"Bearer {user['access_token']}"
        try:
            verdicts = {
                "below": answers(api, LIMIT - 1, ACCEPTED),
                "at": answers(api, LIMIT, ACCEPTED),
                "above": answers(api, LIMIT + 1, REFUSED),
                # The check for a refusal must say no to a note that is plainly fine.
                "control": not answers(api, 1, REFUSED),
            }
        finally:
            api.request("DELETE", "/me", json={"password": password})
    for case, held in verdicts.items():
        print(f"{case}: {'pass' if held else 'fail'}")
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
