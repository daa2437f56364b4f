"""The nginx that every tool talks to, and whose log says what each of them really sent."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log crit;
events {{}}
http {{
    log_format work '$request_method $uri $content_length $status $request_length';
    access_log access.log work;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        root .;
        location = /ready {{ access_log off; return 204; }}
        location = /form.html {{ default_type text/html; add_header Cache-Control no-store; }}
        {locations}
    }}
}}
"""


class Request(NamedTuple):
    """A request as the server saw it."""

    method: str
    path: str
    size: int
    status: int


@dataclass(frozen=True)
class Server:
    """A running nginx."""

    folder: Path
    address: str

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def catch_up(self) -> None:
        """Returns once nginx, which is one process, has dealt with what came before."""
        build_opener(ProxyHandler({})).open(f"{self.url}/ready", timeout=30).close()

    def take_log(self) -> list[Request]:
        """The requests since the last call."""
        self.catch_up()
        log = self.folder / "access.log"
        requests = [parse(line) for line in log.read_text().splitlines()]
        log.write_text("")
        return requests


def parse(line: str) -> Request:
    method, path, declared, status, received = line.split()
    size = 0 if declared == "-" else int(declared)
    if method == "PUT" and status == "204":
        # An upload counts for what arrived, whatever its header said.
        size = min(size, int(received))
    return Request(method, path, size, int(status))


@contextmanager
def nginx(
    folder: Path, limits: Iterable[int], uploads: Iterable[int]
) -> Iterator[Server]:
    """Serves `POST /limit/N` and `PUT /upload/N`, each of which takes up to N bytes."""
    (folder / "upload").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("form.html"), folder)
    locations = [
        f"location = /limit/{size} {{ client_max_body_size {size}; return 204; }}"
        for size in limits
    ]
    for size in uploads:
        # Replacing a file is always a 204, where creating one would be a 201.
        (folder / "upload" / str(size)).touch()
        locations.append(
            f"location = /upload/{size} {{ client_max_body_size {size}; dav_methods PUT; }}"
        )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    configuration = CONFIGURATION.format(port=port, locations="\n".join(locations))
    (folder / "nginx.conf").write_text(configuration)
    server = Server(folder, f"127.0.0.1:{port}")
    with subprocess.Popen(
        ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
    ) as process:
        try:
            # nginx writes this file once it listens.
            while not (folder / "nginx.pid").exists():
                if process.poll() is not None:
                    raise SystemExit("nginx did not start")
                time.sleep(0.05)
            server.catch_up()
            yield server
        finally:
            process.terminate()
