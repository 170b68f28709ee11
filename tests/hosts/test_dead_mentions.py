import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memtend.hosts.find import locate
from tests.hosts.project import Project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, "codex")
    project.put("package.json", json.dumps({"scripts": {"build": "tsc", "test:unit": "vitest"}}))
    project.put("web/package.json", "\ufeff" + json.dumps({"scripts": {"storybook": "sb"}}))
    project.put("Makefile", "# deploy is gone\nlint check:\n\techo deploy\ndocs-%:\n\ttrue\n")
    project.put("web/scripts/seed.py", "")
    project.put("docs/my guide.md", "")
    project.put(".gitignore", "dist/\n")
    return project


@pytest.mark.parametrize(
    ("text", "index", "category"),
    [
        ("- Run `npm run typecheck` before a commit.", 1, "outdated"),
        ("- Run `CI=1 pnpm test:e2e -- --headed`, and don't skip it.", 1, "outdated"),
        ("- Vor jedem Commit `npm test` ausführen.", 1, "outdated"),
        ("- Ship with `make lint && make deploy ENV=prod`.", 1, "outdated"),
        ("- Seed with `python scripts/fill.py --all`.", 1, "outdated"),
        ("```sh\r\nnpm run build\r\n$ npm run dev  # serves\r\n```\r\n", 0, "outdated"),
        ("| Task | Command |\n|--|--|\n| Types | `npm run typecheck` |", 0, "outdated"),
        ("- Read [the style guide](docs/style.md#names) first.", 1, "broken_link"),
    ],
)
def test_what_the_project_no_longer_has_is_flagged(project, text, index, category):
    project.put("AGENTS.md", text)

    assert project.flags() == [("AGENTS.md", index, category)]


@pytest.mark.parametrize(
    "text",
    [
        "- Run `npm run build`, `npm run storybook`, `make check` and `make docs-html`.",
        "- Seed with `python scripts/seed.py`, and serve with `node dist/server.js`.",
        "- Never run `npm run release`.",
        "- Name a task after its job, for example `npm run export`.",
        "- Run `npm run <task>`, `yarn tsc`, `make -C ../infra plan` or `bash path/to/x.sh`.",
        "- Branch from `release/next`, and keep notes in `notes/today.md`.",
        "- Read [the guide](docs/my%20guide.md), [the site](https://a.example/b.md), `[a](b.md)`.",
        "```sh\ncd ~/other && npm run dev\n```",
        "```text\nmake sure\n```",
        "- Format with `just tidy`.",
    ],
)
def test_what_may_be_there_is_left_alone(project, text):
    project.put("AGENTS.md", text)

    assert project.flags() == []


@pytest.mark.parametrize(
    ("name", "text"), [("Makefile", "include more.mk\n"), ("web/package.json", "{ broken")]
)
def test_nothing_is_missing_from_a_manifest_that_is_not_fully_known(project, name, text):
    project.put(name, text)
    project.put("AGENTS.md", "- Run `make deploy`.\n- Serve with `npm run dev`.\n")

    assert project.flags() == [("AGENTS.md", 2 if name == "Makefile" else 1, "outdated")]


def test_a_global_file_speaks_of_no_project_in_particular(project):
    project.put("global/AGENTS.md", "- Run `npm run typecheck` before a commit.\n")

    assert project.flags() == []


PIECES = st.sampled_from(
    [
        *("`", "```", "\n", "\r\n", " ", "- ", "npm run ", "make ", "python ", "./", "../", "/"),
        *("[a](", ")", "a", "x.md", "b/c.py", "%00", "%ff", "%2e", ":", "#", "é", "x" * 290, "."),
    ]
)


@given(text=st.lists(PIECES, max_size=12).map("".join))
@example(text="[a](%00.md) [b](.) [c](./) [d](/) [e](%ff.md) [f](:a.md) [g](" + "x" * 290 + ".md)")
def test_any_text_is_checked_without_an_error(project, text):
    project.put("AGENTS.md", text)
    host = locate(agent="codex", project=project.root)

    faults = list(host.dead_mentions("AGENTS.md", host.read("AGENTS.md")))

    assert all(fault.entry <= len(host.read("AGENTS.md").entries) for fault in faults)
