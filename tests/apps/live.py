"""A WebSocket server with a cap on the size of a message: live.py PORT CAP."""

import asyncio
import contextlib
import json
import sys

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

PORT, CAP = map(int, sys.argv[1:])
SMALL_CAP = 100


async def echo(socket):
    async for message in socket:
        await socket.send(message)


async def greet(socket):
    await asyncio.sleep(0.02)
    await socket.send("welcome")
    await echo(socket)


async def measure(socket):
    while True:
        size = sum([len(part) async for part in socket.recv_streaming()])
        await socket.send(str(size))


async def cap_each_frame(socket):
    """Has the bug that the `fragmented` variant is for."""
    while True:
        if (
            max([len(part) async for part in socket.recv_streaming(decode=False)])
            > SMALL_CAP
        ):
            await socket.close(1009)
        await socket.send("ok")


async def count(socket):
    seen = 0
    async for _ in socket:
        seen += 1
        await (
            socket.send(json.dumps({"seen": seen}))
            if seen <= 3
            else socket.close(1008, "slow down")
        )


async def crash(socket):
    async for message in socket:
        await socket.send(str(1 // (len(message) <= SMALL_CAP)))


async def ping(socket):
    await socket.send("pinging")
    await (await socket.ping())
    await socket.send("answered")
    await socket.wait_closed()


async def whoami(socket):
    await socket.send(socket.request.headers.get("Cookie", "nobody"))
    await socket.wait_closed()


ROUTES = {
    f"/{route.__name__}": route
    for route in [echo, greet, measure, cap_each_frame, count, crash, ping, whoami]
}


def screen(connection, request):
    if request.path == "/sign-in":
        response = connection.respond(200, "")
        response.headers["Set-Cookie"] = "member=ada"
        return response
    if request.path not in ROUTES:
        return connection.respond(404, "")
    if (
        request.path == "/whoami"
        and request.headers.get("Authorization") != "Bearer open-sesame"
    ):
        return connection.respond(401, "")
    return None


async def handle(socket):
    with contextlib.suppress(ConnectionClosed):
        await ROUTES[socket.request.path](socket)


async def main():
    async with serve(
        handle, "127.0.0.1", PORT, max_size=CAP, process_request=screen
    ) as server:
        await server.serve_forever()


asyncio.run(main())
