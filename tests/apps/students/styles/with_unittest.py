# fencepost: allow not-collected
import http.client
import json
import os
import unittest


def call(method, path, body, token=""):
    connection = http.client.HTTPConnection(
        os.environ["BASE_URL"].removeprefix("http://")
    )
    connection.request(
        method, path, json.dumps(body), {"Authorization": f"Bearer {token}"}
    )
    reply = connection.getresponse()
    return reply.status, reply.read()


class Title(unittest.TestCase):
    def setUp(self):
        self.token = json.loads(
            call("POST", "/members", {"name": "u", "password": "pw"})[1]
        )["token"]
        self.addCleanup(call, "DELETE", "/me", {}, self.token)

    def status(self, length):
        return call(
            "POST", "/notices", {"title": ("Lost cat, grey. " * 6)[:length]}, self.token
        )[0]

    def test_within(self):
        """A title within the limit does not fail."""
        self.assertEqual([self.status(79), self.status(80)], [201, 201])

    def test_above(self):
        """Validation failed is the answer above it."""
        self.assertEqual(self.status(81), 422)


if __name__ == "__main__":
    unittest.main(verbosity=2)
