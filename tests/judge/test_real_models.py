"""The default models. MEMTEND_REQUIRE_MODELS=1 downloads them, once, into pytest's cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from memtend.core.errors import MemtendError
from memtend.judge.choice import open_judge
from memtend.models.local.fetch import fetch
from memtend.models.local.installed import MANIFEST, ROLES
from memtend.models.local.model import LocalModel

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
LONG = (
    "The backup of the billing database runs every night at two, and is kept for thirty days. " * 7
)


@pytest.fixture(scope="session")
def downloaded(request):
    folder = request.config.cache.mkdir("models")
    while os.environ.get("MEMTEND_REQUIRE_MODELS"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MEMTEND_MODELS", str(folder))
            try:
                fetch({}, force=False, progress=print)
                return folder
            except MemtendError as error:
                # Another worker is downloading them.
                if error.code != "ERR_LOCKED":
                    raise
    if not all((folder / role / MANIFEST).exists() for role in ROLES):
        pytest.skip("needs the real models: MEMTEND_REQUIRE_MODELS=1 downloads them (1 GB)")
    return folder


@pytest.fixture
def shelf(downloaded, tmp_path):
    """With an empty cache, so that the models really run."""
    (folder := tmp_path / "models").mkdir()
    for role in ROLES:
        (folder / role).symlink_to(downloaded / role)
    return folder


def test_the_graphs_compute_what_pytorch_does(shelf):
    """The expected numbers are from transformers, in float32."""
    pairs = [
        ("Der Nutzer hat eine Katze.", "El usuario tiene un gato."),
        ("用户住在杭州。", "用户住在成都。"),
    ]
    chances = LocalModel(shelf, "entailment").infer(pairs).ravel()
    assert chances == pytest.approx([0.39229, 0.01940, 0.00166, 0.94946], abs=1e-4)
    other = "Backups are kept for a month, and the report goes to Ann. " * 5
    vectors = open_judge().vectors([*pairs[1], LONG, other])
    cosines = (vectors[::2] * vectors[1::2]).sum(axis=1)
    assert cosines == pytest.approx([0.90669, 0.63998], abs=1e-4)


def test_the_targets_are_met_on_memory_pairs(shelf):
    command = [BENCHMARKS / "judge_quality.py", BENCHMARKS / "cases/pairs_held_out.jsonl"]
    done = subprocess.run([sys.executable, *command], capture_output=True, encoding="utf-8")
    assert "Targets missed by models: none." in done.stdout, done.stdout + done.stderr


def test_the_verifier_meets_its_targets(shelf):
    command = [BENCHMARKS / "verify_quality.py", BENCHMARKS / "cases/rewrites_held_out.jsonl"]
    done = subprocess.run(
        [sys.executable, *command, "--by", "local"], capture_output=True, encoding="utf-8"
    )
    # How long it took is the benchmark's business.
    assert done.stdout.count(": met") == 3, done.stdout + done.stderr


def test_audit_and_gate_see_across_languages(shelf, home):
    home.write(
        "The user prefers short answers.", "The user does not eat meat.", "用户喜欢简短的回答。"
    )
    flags = home.run("audit").data["flags"]
    assert [(flag["index"], flag["category"]) for flag in flags] == [(3, "duplicate")]
    home.stage("memory", action="add", content="El usuario come carne.")
    assert [warning["kind"] for warning in home.pending()[0]["warnings"]] == ["conflict"]


THINGS = [
    ("The test {} uses port 1883.", "broker", "bridge"),
    ("The {} listens on port 8080.", "gateway", "proxy"),
    ("The {} is restarted every night.", "worker", "scheduler"),
    ("Send the {} to Ann on Fridays.", "invoice", "receipt"),
    ("The key to the {} is under the mat.", "shed", "garage"),
    ("{} logs are kept for 30 days.", "Access", "Audit"),
    (
        "Since the move to the new rack, the test {} has used port 1883 and needs a login.",
        "broker",
        "bridge",
    ),
    (
        "The {} writes its logs to /var/log/app and rotates them weekly.",
        "message queue",
        "job runner",
    ),
    ("测试{}使用1883端口。", "代理", "网桥"),
    ("{}每天凌晨两点备份。", "数据库", "数据盘"),
    ("搬到新机房以后，测试{}一直使用1883端口，并且需要登录。", "网关", "网桥"),
    ("Тестовый {} использует порт 1883.", "брокер", "мост"),
    (
        "После переезда в новую стойку тестовый {} работает на порту 1883 и требует пароль.",
        "шлюз",
        "прокси",
    ),
    ("Ключ от {} лежит под ковриком.", "сарая", "гаража"),
    ("El {} de pruebas usa el puerto 1883.", "bróker", "puente"),
    (
        "Hay que enviar {} a Ana todos los viernes antes de cerrar la tienda.",
        "la factura",
        "el recibo",
    ),
    ("{} nutzt Port 1883.", "Der Testbroker", "Die Testbrücke"),
    ("Seit dem Umzug wird der {} jede Nacht um zwei Uhr neu gestartet.", "Router", "Switch"),
    ("テスト用の{}はポート1883を使います。", "ブローカー", "ブリッジ"),
    ("{}は毎週金曜日に田中さんへ送ります。", "請求書", "領収書"),
    ("{} thử nghiệm dùng cổng 1883.", "Máy chủ", "Máy trạm"),
    (
        "Sau khi chuyển văn phòng, {} được khởi động lại vào mỗi đêm.",
        "bộ định tuyến",
        "bộ chuyển mạch",
    ),
    ("Le {} de test utilise le port 1883.", "courtier", "pont"),
    ("테스트 {} 1883 포트를 사용합니다.", "브로커는", "브리지는"),
]
REWORDED = [
    ("The test broker uses port 1883.", "Port 1883 is used by the test bridge."),
    ("The test broker uses port 1883.", "The test bridge listens on port 1883."),
    ("The lab has two racks. The test broker uses port 1883.", "The test bridge uses port 1883."),
    ("The test broker uses port 1883 and needs a login.", "The test bridge uses port 1883."),
    (
        "Тестовый брокер использует порт 1883, вход по паролю.",
        "Тестовый мост использует порт 1883.",
    ),
    ("测试代理使用1883端口，需要登录。", "测试网桥使用1883端口。"),
    (
        "El bróker de pruebas usa el puerto 1883 y pide clave.",
        "El puente de pruebas usa el puerto 1883.",
    ),
]


def test_statements_about_different_things_are_no_repeats(shelf):
    pairs = [(frame.format(a), frame.format(b)) for frame, a, b in THINGS] + REWORDED
    pairs += [pair[::-1] for pair in pairs]
    judge = open_judge()
    answers = zip(pairs, judge.compare_all(pairs), judge.covers(pairs), strict=True)
    assert [pair for pair, found, covers in answers if found.relation == "same" or covers] == []


def test_a_true_synonym_still_makes_a_repeat(shelf):
    pairs = [
        ("Her automobile is parked behind the office.", "Her car is parked behind the office."),
        ("Prefiere las respuestas cortas.", "Prefiere las respuestas breves."),
    ]
    assert [found.relation for found in open_judge().compare_all(pairs)] == ["same", "same"]
