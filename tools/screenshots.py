"""Remake docs/images/ from a running service: `python tools/screenshots.py [http://127.0.0.1:8000/]`."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect

from chromium import launch

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
LAYER = "type=Conv2d&domain=torch&shape.0=N, 3, H, W&p.in_channels=3&p.out_channels=64&p.kernel_size=7&p.stride=2"
# For each picture: the address, a text that comes last, the theme and the height.
VIEWS = {
    "calculator": (f"#layer?{LAYER}", "W >= 7", "dark", 660),
    "inspector": ("#model?example=unet-250", "Both sizes come from", "light", 720),
}


def main(address: str = "http://127.0.0.1:8000/") -> None:
    with launch(shutil.which("chromium") or sys.exit("chromium is not installed")) as browser:
        for name, (fragment, last_text, theme, height) in VIEWS.items():
            page = browser.new_page(viewport={"width": 1280, "height": height}, device_scale_factor=1.25)
            page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
            page.goto(address + fragment)
            page.get_by_text(last_text).wait_for()
            expect(page.locator("#working")).to_be_empty(timeout=30_000)
            page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


if __name__ == "__main__":
    main(*sys.argv[1:])
