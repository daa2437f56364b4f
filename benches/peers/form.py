"""The form's limit as a Playwright script: `form.py CHROMIUM URL SIZE=ANSWER...`."""

import sys

from playwright.sync_api import sync_playwright  # type: ignore[import-not-found]


def main(chromium: str, url: str, *cases: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        for case in cases:
            size, expected = case.split("=")
            page.goto(url)
            page.fill("#notes", "a" * int(size))
            page.click("#save")
            if (answer := page.inner_text("#status")) != expected:
                sys.exit(f"{size} characters got {answer!r}, not {expected!r}")
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
