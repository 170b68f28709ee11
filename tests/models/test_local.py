import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from memtend.judge.choice import open_judge
from memtend.models.local.cache import RowCache
from tests.harness import memtend
from tests.toy_models import toy_models

REWORDED = ("The build is sluggish.", "The build crawls.")


def compare():
    return memtend("compare", *REWORDED, "--json").data


def test_fetched_models_are_used_and_named(fetch_toys, monkeypatch):
    assert compare()["judge"] == "rules"
    fetch_toys("entailment")
    assert compare()["judge"] == "rules + embedder + entailment"
    assert compare()["results"][0]["relation"] == "same"
    monkeypatch.setenv("MEMTEND_JUDGE", "rules")
    assert compare()["judge"] == "rules"
    monkeypatch.setenv("MEMTEND_JUDGE", "oracle")
    assert memtend("compare", *REWORDED, "--json").code == "ERR_CONFIG"


def test_a_second_fetch_keeps_what_is_there(fetch_toys):
    fetch_toys("entailment")
    models = memtend("models", "fetch", "--json").data["models"]
    assert [model["fetched"] for model in models] == [False, False]


def test_a_new_model_does_not_read_the_old_one_s_answers(fetch_toys):
    fetch_toys("entailment")
    compare()
    shelf = fetch_toys("neutral")
    assert compare()["results"][0]["relation"] == "distinct"
    assert len(list(shelf.glob("cache/*.rows"))) == 2


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.onnx"])
def test_a_model_that_does_not_run_leaves_the_old_one(fetch_toys, tmp_path, file):
    fetch_toys("entailment")
    broken = toy_models(tmp_path / "broken", "neutral") / "entailment"
    (broken / file).write_text("{}")
    assert (
        memtend("models", "fetch", "--entailment", broken, "--json").code == "ERR_MODEL_UNAVAILABLE"
    )
    assert compare()["results"][0]["relation"] == "same"


def test_a_folder_without_the_models_is_refused(tmp_path):
    ran = memtend("models", "fetch", "--from", tmp_path, "--json")
    assert ran.code == "ERR_NOT_FOUND"
    assert "--embedder" in " ".join(ran.envelope["suggestions"])


@pytest.mark.parametrize("damage", [lambda data: data[:9], lambda data: bytes(len(data))])
def test_a_damaged_model_gives_way_to_the_rules_until_it_is_fetched_again(fetch_toys, home, damage):
    graph = fetch_toys("entailment") / "entailment/model.onnx"
    graph.write_bytes(damage(graph.read_bytes()))
    for data in (compare(), home.write(*REWORDED).run("audit").data):
        assert data["judge"] == "rules"
        assert "memtend models fetch" in data["warnings"][0]
    assert memtend("models", "fetch").status == 0
    assert compare()["results"][0]["relation"] == "same"


def test_a_hub_that_lacks_the_model(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        done = subprocess.run(
            [sys.executable, "-m", "memtend", "models", "fetch"],
            env={**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"},
            capture_output=True,
            text=True,
        )
        hub.shutdown()
    assert done.returncode == 1
    assert "--from DIR" in done.stderr
    assert open_judge().warning is None


def test_vectors_are_units_and_need_no_model_once_cached(fetch_toys):
    graph = fetch_toys("entailment") / "embedder/model.onnx"
    texts = ["cats", "trains", "cats", "\ud800"]
    vectors = open_judge().vectors(texts)
    assert vectors.dtype == np.float32
    assert (vectors[:3] @ vectors[0]).tolist() == [1, 0, 1]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    graph.write_bytes(bytes(graph.stat().st_size))
    assert (open_judge().vectors(texts) == vectors).all()
    assert open_judge().vectors([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("damage", "asked_again"),
    [
        (lambda data: data, []),
        (lambda data: data[:-3], ["bb"]),
        (lambda data: data[:-1] + b"\1", ["bb"]),
        (lambda data: b"", ["a", "bb"]),
    ],
)
def test_the_cache_answers_again_only_what_it_lost(tmp_path, damage, asked_again):
    questions, asked = ["a", "bb", "a"], []

    def answer(positions):
        asked.extend(questions[at] for at in positions)
        return np.array([[len(questions[at])] for at in positions], np.float32)

    RowCache(tmp_path, "model", 1).rows(questions, answer)
    (file,) = tmp_path.glob("*.rows")
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        assert RowCache(tmp_path, "model", 1).rows(questions, answer).tolist() == [[1], [2], [1]]
    assert asked == ["a", "bb", *asked_again]
