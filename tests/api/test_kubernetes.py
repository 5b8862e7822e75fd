"""The variables that Kubernetes gives every container beside a Service called shapeinfer."""

import json
import re
from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from harness import ROOT, cli
from shapeinfer_api import Settings

LINKS = {
    "SHAPEINFER_SERVICE_HOST": "127.0.0.1",
    "SHAPEINFER_SERVICE_PORT": "80",
    "SHAPEINFER_SERVICE_PORT_HTTP": "80",
    "SHAPEINFER_PORT": "tcp://127.0.0.1:80",
    "SHAPEINFER_PORT_80_TCP": "tcp://127.0.0.1:80",
    "SHAPEINFER_PORT_80_TCP_ADDR": "127.0.0.1",
    "SHAPEINFER_PORT_80_TCP_PORT": "80",
    "SHAPEINFER_PORT_80_TCP_PROTO": "tcp",
}


@pytest.fixture
def links(monkeypatch):
    for name, value in LINKS.items():
        monkeypatch.setenv(name, value)


def test_the_server_keeps_its_defaults(links, monkeypatch):
    monkeypatch.setattr("shapeinfer_api.serve", serve := Mock())
    assert cli("serve").status == cli("serve", "--port", 81).status == 0
    served = [call.args[0] for call in serve.call_args_list]
    assert [(settings.host, settings.port) for settings in served] == [("127.0.0.1", 8000), ("127.0.0.1", 81)]


def test_a_command_still_reads_its_limits(links, monkeypatch):
    monkeypatch.setenv("SHAPEINFER_MAX_RANK", "2")
    assert cli("layer", "ReLU", "1,3") == (0, "[1, 3]\n", "")
    assert "SHAPEINFER_MAX_RANK" in cli("layer", "ReLU", "1,3,5").err


def test_any_other_wrong_port_is_refused(monkeypatch):
    with pytest.raises(ValidationError):
        Settings(port=LINKS["SHAPEINFER_PORT"])
    monkeypatch.setenv("SHAPEINFER_PORT", "eighty")
    with pytest.raises(ValidationError):
        Settings()


@pytest.mark.parametrize(("variable", "port"), [(LINKS["SHAPEINFER_PORT"], 8000), ("81", 81)])
def test_the_health_check_asks_where_the_server_listens(monkeypatch, variable, port):
    monkeypatch.setenv("SHAPEINFER_PORT", variable)
    monkeypatch.setattr("http.client.HTTPConnection", connect := Mock())
    connect.return_value.getresponse.return_value.status = 200
    command = json.loads(re.search(r"^HEALTHCHECK.*\n +CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])
    with pytest.raises(SystemExit) as ending:
        exec(command[-1], {})
    assert not ending.value.code
    assert connect.call_args.args == ("127.0.0.1", port)
    assert Settings().port == port
