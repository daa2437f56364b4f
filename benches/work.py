"""The same work, spelled for each tool."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from server import Request, Server

PEERS = Path(__file__).resolve().with_name("peers")
ACCEPTED, REFUSED = 204, 413
FORM_LIMIT = 5000
# The peers have no such cases.
NO_VARIANTS = 'skip = ["wide", "newlines", "chunked", "far"]'


@dataclass(frozen=True)
class Job:
    """A command, and the requests that the server must see from it."""

    name: str
    command: list[str | Path]
    requests: list[Request]
    # The least number of lines in its evidence logs.
    logged: int = 0


def cases(method: str, path: str, limit: int) -> list[Request]:
    """Control, below, at, above, control."""
    sizes = [1, limit - 1, limit, limit + 1, 1]
    return [
        Request(method, path, size, ACCEPTED if size <= limit else REFUSED)
        for size in sizes
    ]


def limit_cases(limits: range) -> list[Request]:
    return [
        case for limit in limits for case in cases("POST", f"/limit/{limit}", limit)
    ]


def upload_cases(limit: int) -> list[Request]:
    return cases("PUT", f"/upload/{limit}", limit)


def form_cases() -> list[Request]:
    load = Request("GET", "/form.html", 0, 200)
    saves = cases("POST", f"/limit/{FORM_LIMIT}", FORM_LIMIT)
    return [request for save in saves for request in (load, save)]


@dataclass(frozen=True)
class Work:
    """Writes each job's input files into `folder`."""

    server: Server
    folder: Path

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def fencepost(self, name: str, specs: list[str], requests: list[Request]) -> Job:
        for number, spec in enumerate(specs):
            self.write(f"{name}/tester-{number}.toml", spec)
        command: list[str | Path] = ["fencepost", "run", self.folder / name]
        return Job(
            name, [*command, "--url", self.server.url], requests, logged=len(requests)
        )

    def fencepost_limits(self, name: str, limits: range, testers: int = 1) -> Job:
        spec = "".join(byte_limit("post", f"/limit/{limit}", limit) for limit in limits)
        return self.fencepost(name, [spec] * testers, limit_cases(limits) * testers)

    def fencepost_upload(self, name: str, limit: int) -> Job:
        spec = byte_limit("put", f"/upload/{limit}", limit)
        return self.fencepost(name, [spec], upload_cases(limit))

    def fencepost_form(self) -> Job:
        spec = f"""
            [[limit]]
            name = "notes"
            max = {FORM_LIMIT}
            unit = "chars"
            {NO_VARIANTS}
            before = {{ open = "/form.html" }}
            send = [
              {{ fill = "#notes", with = "{{{{ value }}}}" }},
              {{ click = "#save" }},
              {{ read = "#status" }},
            ]
            accepted = {{ text = "Saved" }}
            refused = {{ text = "Refused" }}
        """
        return self.fencepost("fencepost", [spec], form_cases())

    def hurl(self, limits: range) -> Job:
        requests = limit_cases(limits)
        entries = (
            f"POST {self.server.url}{it.path}\n`{'a' * it.size}`\nHTTP {it.status}\n\n"
            for it in requests
        )
        file = self.write("limits.hurl", "".join(entries))
        reports = ["--report-json", "report", "--report-junit", "junit.xml"]
        return Job("Hurl", ["hurl", "--test", *reports, file], requests)

    def k6(self, limits: range) -> Job:
        requests = limit_cases(limits)
        file = self.write(
            "requests.json", json.dumps([it._asdict() for it in requests])
        )
        options = ["--quiet", "--no-usage-report", "--address="]
        settings = ["-e", f"URL={self.server.url}", "-e", f"REQUESTS={file}"]
        return Job(
            "k6", ["k6", "run", *options, *settings, PEERS / "limits.js"], requests
        )

    def floor(self, limits: range) -> Job:
        requests = limit_cases(limits)
        file = self.write(
            "requests.txt", "".join(f"{it.path} {it.size}\n" for it in requests)
        )
        return Job("bare socket", ["floor", self.server.address, file], requests)

    def curl(self, limit: int) -> Job:
        requests = upload_cases(limit)
        # Without `Expect:` curl would ask first, and never start the upload that is refused.
        command: list[str | Path] = [
            "curl",
            "--silent",
            "--noproxy",
            "*",
            "--header",
            "Expect:",
        ]
        for it in requests:
            body = self.write(f"{it.size}.bin", "a" * it.size)
            command += ["--upload-file", body, self.server.url + it.path]
        return Job("curl", command, requests)

    def playwright(self) -> Job:
        answers = {ACCEPTED: "Saved", REFUSED: "Refused"}
        saves = [
            f"{it.size}={answers[it.status]}"
            for it in form_cases()
            if it.method == "POST"
        ]
        chromium = shutil.which("chromium") or sys.exit("chromium is not installed")
        page = f"{self.server.url}/form.html"
        command: list[str | Path] = [
            sys.executable,
            PEERS / "form.py",
            chromium,
            page,
            *saves,
        ]
        return Job("Playwright", command, form_cases())


def byte_limit(verb: str, path: str, limit: int) -> str:
    return f"""
[[limit]]
name = "{path}"
max = {limit}
unit = "bytes"
{NO_VARIANTS}
send = {{ {verb} = "{path}", body = "{{{{ value }}}}" }}
"""
