"""Runs in Hermes's interpreter: one JSON request a line, and its answer."""

import json
import sys
import time

from hermes_cli.write_approval_commands import handle_pending_subcommand
from tools.fuzzy_match import fuzzy_find_and_replace
from tools.memory_tool import load_on_disk_store, memory_tool
from tools.skill_manager_tool import skill_manage


def write(subsystem, payload):
    if subsystem == "skills":
        return json.loads(skill_manage(**{"action": "", "name": ""} | payload))
    return json.loads(memory_tool(**payload, store=load_on_disk_store()))


def approve(subsystem, record_id):
    store = load_on_disk_store()
    return handle_pending_subcommand(subsystem, ["approve", record_id], memory_store=store)


def add_ungated(text):
    time.sleep(0.01)
    return load_on_disk_store().add("memory", text)


def patch(*arguments):
    return fuzzy_find_and_replace(*arguments)


for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(globals()[name](*arguments)), flush=True)
