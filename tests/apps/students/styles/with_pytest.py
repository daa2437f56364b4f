# fencepost: allow not-collected
import os
import sys

import httpx
import pytest


@pytest.fixture(scope="module")
def api():
    with httpx.Client(base_url=os.environ["BASE_URL"], verify=False) as api:
        token = api.post("/members", json={"name": "p", "password": "pw"}).json()[
            "token"
        ]
        api.headers["Authorization"] = f"Bearer {token}"
        yield api
        api.delete("/me")


@pytest.mark.parametrize(("length", "status"), [(79, 201), (80, 201), (81, 422)])
def test_a_long_title_fails(api, length, status):
    assert api.post("/notices", json={"title": "é" * length}).status_code == status


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "-q", "-p", "no:cacheprovider"]))
