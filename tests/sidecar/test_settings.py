"""Flags and the config file. Nothing here opens a connection."""

import json
import sys

import pytest

from sidecar.logicar import CONFIG_FILE, SidecarError, base_url, client_command, gateway, read_settings


def read(workdir, *flags, **environment):
    return read_settings(["--workdir", str(workdir), *flags], environment)


def test_flags_beat_the_config_which_never_holds_the_token(tmp_path):
    read(tmp_path, "--remote", "localhost:1", "--session", "one", "--token", "hush").save()
    assert json.loads((tmp_path / CONFIG_FILE).read_text()) == {
        "Remote": "http://localhost:1",
        "Session": "one",
        "ToolUrl": "http://localhost:1/sessions/one/",
    }
    assert read(tmp_path).tool_url == "http://localhost:1/sessions/one/"
    assert read(tmp_path, "--remote", "localhost:2", "--session", "two").tool_url == "http://localhost:2/sessions/two/"
    assert read(tmp_path, "--session", "").tool_url == ""
    assert read(tmp_path, LOGIC_TOKEN="hush").headers == {"Authorization": "Bearer hush"}


@pytest.mark.parametrize("content", ["{", "[]", '{"Session": 7}'])
def test_a_damaged_config_is_ignored(tmp_path, content):
    (tmp_path / ".logic_mcp").mkdir()
    (tmp_path / CONFIG_FILE).write_text(content)
    assert read(tmp_path, "--remote", "localhost:1").session == ""


def test_a_config_behind_a_link_is_neither_read_nor_written(tmp_path):
    work, elsewhere = tmp_path / "work", tmp_path / "elsewhere"
    for folder in (work, elsewhere):
        folder.mkdir()
    (elsewhere / "logic_config.json").write_text('{"Session": "theirs"}')
    (work / ".logic_mcp").symlink_to(elsewhere)
    settings = read(work, "--remote", "localhost:1")
    with pytest.raises(SidecarError, match="outside the work folder"):
        settings.save()
    assert settings.session == "" and (elsewhere / "logic_config.json").read_text() == '{"Session": "theirs"}'


def test_without_workdir_the_folder_must_look_like_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SidecarError, match="--workdir"):
        read_settings(["--remote", "localhost:1"], {})
    (tmp_path / "AGENTS.md").touch()
    assert read_settings(["--remote", "localhost:1"], {}).workdir == tmp_path.resolve()


def test_a_bad_session_id_is_refused(tmp_path):
    with pytest.raises(SidecarError, match="not a session id"):
        read(tmp_path, "--remote", "localhost:1", "--session", "../x")


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("localhost:8765", "http://localhost:8765"),
        ("ws://localhost", "http://localhost"),
        ("wss://localhost/team a/", "https://localhost/team%20a"),
        ("HTTP://[::1]:9/", "http://[::1]:9"),
    ],
)
def test_remotes_are_read_in_each_form(remote, url):
    assert base_url(remote) == url


@pytest.mark.parametrize(
    "remote", ["ftp://localhost", "localhost:x", "http://", "me:pw@localhost", "localhost/?token=t"]
)
def test_a_bad_remote_is_refused(remote):
    with pytest.raises(SidecarError, match="host:port"):
        base_url(remote)


def test_the_gateway_is_read_from_a_route_table():
    address = f"{int.from_bytes(bytes([192, 0, 2, 1]), sys.byteorder):08X}"
    assert (
        gateway(f"Iface\tDestination\tGateway\neth0\t000200C0\t00000000\t1\neth0\t00000000\t{address}\t3\n")
        == "192.0.2.1"
    )


@pytest.mark.parametrize("client", ["codex", "claude"])
def test_clients_are_given_the_name_of_the_token_and_not_the_token(tmp_path, client):
    settings = read(tmp_path, "--remote", "localhost:1", "--session", "s", "--token", "hush")
    command = " ".join(client_command(settings, client, "add"))
    assert "LOGIC_TOKEN" in command and "hush" not in command
