import shutil

import pytest

from memtend.cli.commands.demo import SAMPLE
from memtend.cli.demos.lived_in import lived_in
from tests.web.panel import Panel


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.delenv("MEMTEND_PANEL_TOKEN", raising=False)
    started = []

    def start(*arguments, **options):
        started.append(Panel(*arguments, **options))
        return started[-1]

    yield start
    for panel in started:
        panel.stop()


@pytest.fixture
def panel(serve, home):
    return serve(home.profile)


@pytest.fixture
def sample(serve, home):
    """The panel of `memtend demo --serve`."""
    shutil.copytree(SAMPLE, home.path, dirs_exist_ok=True)
    with lived_in(home.path) as stage:
        yield serve(home.profile, stage.corpus)


@pytest.fixture
def add(home):
    return lambda text: home.stage("memory", action="add", content=text)
