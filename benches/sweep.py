"""Times a sweep of 50 pages on two devices: sweep.py [FENCEPOST]. Exits 1 past the goal of a minute."""

import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGES = 50
SECTIONS = 8
GOAL_SECONDS = 60
PATHS = ["/", *(f"/page-{number}" for number in range(1, PAGES))]

MENU = "".join(f'<a href="{path}">Page {path}</a> ' for path in PATHS)
CONTENTS = "".join(
    f'<li><a href="#part-{number}">Part {number}</a>' for number in range(SECTIONS)
)
PARTS = "".join(
    f'<h2 id="part-{number}">Part {number}</h2><p>{"Some words. " * 80}'
    for number in range(SECTIONS)
)
PAGE = f"""<!doctype html><title>A manual</title><meta name="viewport" content="width=device-width">
<style>header {{ position: sticky; top: 0; background: white }} h2 {{ scroll-margin-top: 4em }}</style>
<header><button>Search</button></header><nav>{MENU}</nav><ul>{CONTENTS}</ul>{PARTS}""".encode()


class Manual(BaseHTTPRequestHandler):
    """A healthy site whose pages all have a sticky header, a menu and a table of contents."""

    def do_GET(self) -> None:
        body = PAGE if self.path in PATHS else b"not found"
        self.send_response(200 if self.path in PATHS else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> int:
    fencepost = Path(
        sys.argv[1] if sys.argv[1:] else "target/release/fencepost"
    ).resolve()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Manual) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(scratch, "site.toml").write_text('[[site]]\nname = "manual"\n')
        command = [
            str(fencepost),
            "run",
            "site.toml",
            "--url",
            f"http://127.0.0.1:{server.server_port}",
        ]
        started = time.monotonic()
        output = subprocess.run(
            command, cwd=scratch, stdout=subprocess.PIPE, text=True, check=False
        ).stdout
        seconds = time.monotonic() - started
        server.shutdown()
    print(f"{output}The sweep took {seconds:.1f} s")
    is_whole = f"pass  manual: visited {PAGES} of {PAGES} pages" in output
    return int(not is_whole or seconds > GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
