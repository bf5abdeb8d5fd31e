import random
import sqlite3
from contextlib import closing

import pytest

from logic_actors.limits import Limits
from logic_actors.memory.database import open_database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search import bitsets
from logic_actors.memory.search.tokenizer import document_terms, query_terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Tokens are JWTs", "jwt"),
        ("max_retries is read once", "maxRetries"),
        ("HTTPServer binds late", "http server"),
        ("We run PostgreSQL", "postgresql"),
        ("The websocket closes", "web sockets"),
        ("She wrote the deployment script", "writes"),
        ("The deployment is manual", "deploying"),
        ("Colours are normalised", "color normalization"),
        ("Die Straße ist größer", "strasse"),
        ("The engine is C++", "c++"),
        ("At most 10,000 rows", "10000"),
        ("Резервные копии ночью", "КОПИИ"),
        ("データベースの移行は夜間", "移行"),
        ("데이터베이스는 밤에 백업된다", "백업"),
        ("สำรองข้อมูลตอนกลางคืน", "ข้อมูล"),
        ("डेटाबेस रात में चलता है", "डेटाबेस"),
    ],
)
def test_a_word_is_found_in_its_other_forms(text, query):
    assert set(document_terms(text)) & set(query_terms(query))


@pytest.mark.parametrize(
    ("text", "query"),
    [("What is in it for us", "what is it"), ("The engine is C++", "C#"), ("Python 3.11", "3.12"), ("备份", "身份")],
)
def test_what_only_looks_alike_is_not(text, query):
    assert not set(document_terms(text)) & set(query_terms(query))


def test_stems_are_those_that_stored_indexes_hold():
    """SQLite's Porter tokenizer made the terms in stores of format 1."""
    words = """assembly assemblies possibly ably probably technology topologies biology analogy trekking revving
        hopping filling retries caching generalization migrations dependencies https using agreed happily"""
    with closing(sqlite3.connect(":memory:")) as oracle:
        oracle.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter ascii')")
        oracle.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        oracle.execute("INSERT INTO words VALUES (?)", (words,))
        stored = [term for (term,) in oracle.execute("SELECT term FROM stems ORDER BY offset")]
    assert document_terms(words) == stored


def test_the_heaviest_ids_are_those_that_sorting_gives(seed, rounds):
    chance = random.Random(seed)
    for _ in range(rounds(200, 20_000)):
        sets = [(chance.sample(range(90), chance.randint(0, 40)), chance.randint(1, 70)) for _ in range(6)]
        sums = {id: sum(weight for ids, weight in sets if id in ids) for id in range(90)}
        most = chance.randint(1, 100)
        expected = sorted(filter(sums.get, sums), key=lambda id: (sums[id], id), reverse=True)[:most]
        found = bitsets.top_by_weight([(bitsets.from_members(ids), weight) for ids, weight in sets], most)
        assert sorted(found) == sorted(expected)


def test_an_old_document_of_common_words_is_found_among_thousands(tmp_path):
    with open_database(tmp_path, Limits()) as db, db.writing():
        index = db.words[Corpus.MEMORIES]
        index.add(1, "1", ["red", "green", "blue"])
        for id in range(2, 3000):
            index.add(id, "1", [["red", "green"], ["green", "blue"], ["blue", "red"]][id % 3])
        assert index.search(["red", "green", "blue"], ["1"], 10)[0].id == 1
        assert index.search(["red"], ["2"], 10) == []


def test_a_cache_follows_other_connections_and_rollbacks(tmp_path):
    with open_database(tmp_path, Limits()) as writer:
        written = writer.words[Corpus.MEMORIES]
        with writer.writing():
            for id in range(1, 51):
                written.add(id, "1", ["word"])
        with open_database(tmp_path, Limits()) as reader:

            def found(db):
                return {hit.id for hit in db.words[Corpus.MEMORIES].search(["word"], None, 100)}

            assert len(found(reader)) == 50
            with pytest.raises(KeyError), writer.writing():
                written.add(51, "1", ["word"])
                assert 51 in found(writer)
                raise KeyError
            with writer.writing():
                written.add(51, "1", ["other"])
                written.add(52, "1", ["word"])
            assert found(reader) == found(writer) == {*range(1, 51), 52}
            with writer.writing():
                written.remove(7)
            assert 7 not in found(reader)
            with writer.writing():
                written.add(7, "1", ["word"])
            assert 7 in found(reader)


def test_any_text_can_be_indexed_and_searched_for(tmp_path, seed, rounds):
    chance = random.Random(seed)
    with open_database(tmp_path, Limits()) as db, db.writing():
        index = db.words[Corpus.MEMORIES]
        for id in range(1, rounds(400, 40_000)):
            top = chance.choice([0x7F, 0x7F, 0x24F, 0x33FF, 0xD7FF, 0x1FFFF])
            text = "".join(chr(chance.randint(0, top)) for _ in range(12)).encode(errors="ignore").decode()
            index.add(id, str(id), document_terms(text))
            assert bool(index.search(query_terms(text), [str(id)], 5)) == bool(document_terms(text)), ascii(text)
