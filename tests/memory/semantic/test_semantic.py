"""Runs the real model, which is downloaded once."""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from evaluate_matching import evaluate
from logic_actors.errors import ToolError
from logic_actors.memory.search.semantic import download
from tests.support.terminal import Terminal

DEAD_END = "route: trust the client for hit detection | observation: cheaters within a day"
PARAPHRASE = "Let each player's machine decide whether a shot landed"
MEMORY = "The board has 256 kB of RAM."
QUESTION = "how much memory does the microcontroller have"


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    store = tmp_path_factory.mktemp("model")
    try:
        download.fetch(store)
    except ToolError as error:
        if os.environ.get("LOGIC_TEST_EVERYTHING") == "1":
            raise
        pytest.skip(f"needs the embedding model: {error.message}")
    return download.model_folder(store)


@pytest.fixture
def person(tmp_path):
    return Terminal(tmp_path / "store")


async def record(agent):
    await agent.ok("checkpoint", task="Serve", failed=[DEAD_END])
    return (await agent.ok("remember", text=MEMORY))["id"]


async def found(agent):
    verdict = (await agent.ok("before_you_try", approach=PARAPHRASE))["verdict"]
    return verdict == "tried", bool((await agent.ok("recall", query=QUESTION))["ids"])


async def vectors(agent):
    return await agent.service.memory.run(lambda db: db.value("SELECT count(*) FROM vectors"))


async def test_what_was_stored_before_the_model_is_covered_without_a_restart(agent, model):
    await record(agent)
    assert await found(agent) == (False, False)
    download.fetch(agent.service.store, model)
    assert await found(agent) == (True, True)
    assert await vectors(agent) == 0, "a search writes nothing"
    await agent.ok("remember", text="Crash reports go to Sentry.")
    assert await vectors(agent) == 2


async def test_a_search_says_when_it_had_no_time_for_older_records(agent, model, monkeypatch):
    await record(agent)
    download.fetch(agent.service.store, model)
    monkeypatch.setattr("logic_actors.memory.search.semantic.vectors._CATCH_UP_SECONDS", 0)
    for reply in (await agent.ok("recall", query=QUESTION), await agent.ok("before_you_try", approach=PARAPHRASE)):
        assert "(1) were compared only by words" in reply["text"]


async def test_meaning_brings_back_nothing_that_is_hidden(agent, model):
    download.fetch(agent.service.store, model)
    id = await record(agent)

    async def recalled(**scope):
        return (await agent.ok("recall", query=QUESTION, **scope))["ids"]

    await agent.ok("remember", text="Lunch is at noon", project="other")
    assert await recalled(project="other") == []
    await agent.ok("exclude_memory", id=id)
    assert await recalled(project="test") == []
    await agent.ok("pin_memory", id=id, unpin=True)
    assert await recalled(project="test") == await recalled(all_projects=True) == [id]

    sql = "SELECT vector FROM vectors WHERE corpus = 'memory_words' AND id = ?"
    vector = await agent.service.memory.run(lambda db: db.value(sql, (id,)))
    await agent.ok("forget", id=id)
    assert await recalled(project="test") == []
    assert not [file for file in (agent.service.store / ".memory").iterdir() if vector in file.read_bytes()]


async def test_other_languages_are_not_all_alike(agent, model):
    download.fetch(agent.service.store, model)
    for text in ("数据库备份在夜间运行", "Резервная копия делается ночью", "Pas de mise en production le vendredi"):
        await agent.ok("remember", text=text)
    for query in ("东京的天气", "Какая погода в Москве", "Quel temps fait-il à Paris", "???"):
        assert (await agent.ok("recall", query=query))["ids"] == [], query
    assert (await agent.ok("recall", query="备份"))["ids"] == [1]


@pytest.mark.parametrize("harm", ["cut", "file", "folder"])
def test_a_broken_model_gives_one_message_and_words_go_on(person, model, harm):
    person.ok("memory", "add", MEMORY)
    assert "Indexed 1 record" in person.ok("semantic", "fetch", "--from", model)
    network = download.model_folder(person.store) / download.NETWORK
    if harm == "cut":
        os.truncate(network, 1000)
    elif harm == "file":
        network.unlink()
    else:
        shutil.rmtree(network.parents[1])

    person.call("checkpoint", task="Serve", failed=[DEAD_END])
    for reply in (
        person.call("recall", query="board"),
        person.call("before_you_try", approach="trust the client for hit detection"),
    ):
        assert reply["text"].count("semantic fetch --store") == 1
        assert reply.get("ids") == [1] or reply["verdict"] == "tried"
    assert person.run("semantic", "status").exit_code == 1

    person.ok("semantic", "fetch", "--from", model)
    assert person.json("semantic", "status").items() >= {"on": True, "indexed": 2, "not_indexed": 0}.items()
    person.ok("semantic", "remove")
    assert person.ok("semantic", "status").startswith("Off")
    assert "embedding" not in person.call("recall", query="board")["text"]


def test_a_wrong_copy_is_refused(person, model, tmp_path):
    shutil.copytree(model, tmp_path / "copy")
    (tmp_path / "copy" / download.TOKENIZER).write_text("{}")
    assert "tokenizer.json is damaged" in person.mistake("semantic", "fetch", "--from", tmp_path / "copy")
    assert person.json("semantic", "status")["on"] is False


def test_without_the_extra_a_store_with_a_model_still_works(person, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "[semantic] extra" in person.mistake("semantic", "fetch")
    download.model_folder(person.store).mkdir(parents=True)
    person.ok("memory", "add", MEMORY)
    reply = person.call("recall", query="board")
    assert reply["ids"] == [1] and "[semantic] extra" in reply["text"]


def test_no_library_of_the_extra_loads_without_a_model(person):
    script = """if True:
        import sys
        from transport.cli import main
        for words in ("memory add Tea", "memory recall tea", "semantic status"):
            main(words.split(), standalone_mode=False)
        sys.exit(bool({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & sys.modules.keys()))
    """
    done = subprocess.run([sys.executable, "-c", script], env=person.environment, capture_output=True, timeout=120)
    assert done.returncode == 0 and b"Off" in done.stdout


def test_the_model_uses_no_network_and_writes_nothing_in_the_home_folder(model, tmp_path):
    # Left to itself, onnxruntime writes a device id at once, and makes its first upload after 9 s.
    script = """if True:
        import pathlib, sys, time
        from logic_actors.memory.search.semantic.embedder import Embedder
        Embedder(pathlib.Path(sys.argv[1])).embed("Tea")
        time.sleep(11)
    """
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = {"HOME": str(tmp_path), "http_proxy": url, "https_proxy": url}
        subprocess.run([sys.executable, "-c", script, model], env=environment, check=True, timeout=120)
        assert select.select([proxy], [], [], 0)[0] == [], "a connection is waiting at the proxy"
    assert list(tmp_path.iterdir()) == []


async def test_the_model_finds_paraphrases_and_raises_few_false_alarms(tmp_path, model):
    cases = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))
    by_words = await evaluate(cases, tmp_path / "plain")
    download.fetch(tmp_path / "semantic", model)
    by_meaning = await evaluate(cases, tmp_path / "semantic")
    gained = {measure: right - by_words[measure][0] for measure, (right, _) in by_meaning.items()}
    assert gained["paraphrased dead ends found"] >= 14 and gained["memories in the top 5"] >= 3
    assert gained["near approaches left alone"] >= -3 and gained["unrelated approaches left alone"] >= -1
    assert gained["unrelated questions left alone"] == 0
