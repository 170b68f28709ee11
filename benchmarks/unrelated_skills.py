"""Seeded skills that have nothing to do with a profile, but share everyday words with any."""

import random


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


TOPICS = _listed(
    """invoice, calendar, backup, newsletter, photo, recipe, podcast, budget, travel, garden,
    ticket, survey, contract, inventory, payroll, website, database, container, printer, playlist,
    weather, lecture, workout, shipment, translation"""
)
JOBS = _listed("export, review, sync, cleanup, report, import, monitor, setup")
VERBS = _listed(
    """check, open, send, save, run, copy, read, write, compare, update, restart, list, load, keep,
    remove, confirm, build, commit, push, sort, name, ask about, convert, schedule, test, show"""
)
NOUNS = _listed(
    """file, folder, message, reply, draft, table, server, script, log, order, customer, price,
    date, time, address, account, page, note, summary, list, branch, repository, job, queue, image,
    template, reminder, mail, chat, phone, laptop, config, token, port, version, error, result,
    week, morning, supplier, team, user, owner, link, chart, voice note, status, change, service"""
)
ADJECTIVES = _listed("new, old, daily, weekly, short, local, shared, default, last, main, full")
TOOLS = _listed(
    """git, Docker, Python, nginx, Postgres, SQLite, cron, SSH, Telegram, curl, ffmpeg, pandoc,
    Ollama, systemd, rsync, Hermes, CSV, JSON, PDF, Markdown"""
)
COMMANDS = _listed(
    """git status, git push origin main, docker compose up -d, docker ps, make test, crontab -l,
    python3 scripts/{topic}.py, systemctl restart {topic}, curl -s http://127.0.0.1:{port}/health,
    rsync -a ~/{topic}/ /srv/{topic}/, hermes cron list, tail -n 50 /var/log/{topic}.log"""
)
SENTENCES = (
    "{Verb} the {adjective} {noun} before you {verb} the {topic} {other}.",
    "{Verb} the {noun} with `{command}`, then {verb} the {other}.",
    "The {topic} {noun} lives in ~/{topic}/data and is read by {tool} every {number} minutes.",
    "Never {verb} a {adjective} {noun} without asking the user first.",
    "Always {verb} the {noun} when the {other} has changed.",
    "If {tool} fails, wait {number} seconds and {verb} the {noun} again.",
    "The user prefers a {adjective} {noun} to a long {other}, with the {topic} on top.",
    "{tool} listens on port {port}; the {adjective} {noun} is in config.yaml.",
    "Do not {verb} the {noun} by hand: {tool} keeps its own {other} for each {topic}.",
    "The {noun} moved from /opt/{topic} to /srv/{topic}, so the old {other} no longer works.",
    "每次修改后先检查 {tool} 的配置文件，再把结果发给用户，不要直接删除目录。",
    "Перед отправкой проверить файл в {tool} и написать пользователю короткий ответ.",
    "Antes de enviar al cliente, revisar el archivo con {tool} y guardar una copia.",
    "Avant chaque envoi, vérifier le fichier avec {tool} et répondre par un message court.",
)
HEADINGS = ("When to use", "Setup", "Steps", "Pitfalls", "Checking the result")


def unrelated_skills(count: int, dice: random.Random) -> list[dict[str, str]]:
    """Each is three to six KB long."""
    names = dice.sample([(topic, job) for topic in TOPICS for job in JOBS], count)
    return [
        {
            "name": f"{topic}-{job}",
            "description": _sentence(topic, dice),
            "body": "\n\n".join(_section(heading, topic, dice) for heading in HEADINGS),
        }
        for topic, job in names
    ]


def _section(heading: str, topic: str, dice: random.Random) -> str:
    steps = (f"{n}. {_sentence(topic, dice)}" for n in range(1, dice.randint(7, 14)))
    opening = " ".join(_sentence(topic, dice) for _ in range(3))
    return "\n".join([f"## {heading}", "", opening, "", *steps])


def _sentence(topic: str, dice: random.Random) -> str:
    port = dice.choice((80, 3000, 5432, 8000, 8080, 9090))
    return dice.choice(SENTENCES).format(
        topic=topic,
        port=port,
        Verb=dice.choice(VERBS).capitalize(),
        verb=dice.choice(VERBS),
        noun=dice.choice(NOUNS),
        other=dice.choice(NOUNS),
        adjective=dice.choice(ADJECTIVES),
        tool=dice.choice(TOOLS),
        number=dice.choice((2, 5, 10, 15, 30, 60)),
        command=dice.choice(COMMANDS).format(topic=topic, port=port),
    )
