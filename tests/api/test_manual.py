"""The curl commands of docs/http.md, run as written against a real server."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from harness import program

ROOT = Path(__file__).parents[2]


def test_each_command_works_and_prints_what_the_page_shows(start, tmp_path):
    program("curl")
    server = start(plugins=None, pool_workers=1)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    page = (ROOT / "docs" / "http.md").read_text()
    blocks = re.findall(r"```sh\n(curl .*?)```\n(?:```json\n(.*?)```)?", page, re.DOTALL)
    assert len(blocks) == page.count("```sh")
    for command, shown in blocks:
        command = command.replace("localhost:8000", server.url).replace("curl", "curl --noproxy '*'", 1)
        printed = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        if shown:
            assert json.loads(printed) == json.loads(shown)
        elif printed:
            assert "code" not in json.loads(printed), printed
    assert "<dim>128</dim>" in (tmp_path / "tiny-legacy.annotated.xml").read_text()
