"""A version or a method that the server now demands, and names."""

import re
from collections.abc import Iterator

from memtend.hosts.skills.recipe import Request
from memtend.skills.heal.renamed_input import wanted_names
from memtend.skills.heal.request_edits import set_field
from memtend.skills.heal.text_edits import put_entry
from memtend.skills.running.complaints import complaints
from memtend.skills.running.failure import Failure
from memtend.skills.running.sent import Field, headers, query_fields, unsent_headers

_VERSION = re.compile(r"(?<![\w/.-])(?:\d{4}-\d\d-\d\d(?:-preview)?|v?\d{1,2}(?:\.\d+)*)(?![\w/-])")
_MOST_GUESSES = 3


def demanded_versions(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """In a header or a query field, whether the request lacks it or sends an old value."""
    sentences = complaints(failure.body)
    said, query = "\n".join(sentences), query_fields(request)
    if re.search(r"(?i)header|\bx-", said):
        lacking = [Field(name, ("headers",), None) for name in unsent_headers(request, said)]
    else:
        lacking = [Field(name, ("query",), None) for name in wanted_names(sentences, query)]
    fixed = [f for f in (*headers(request), *query) if not f.arguments and not f.credentials]
    named = [*lacking, *(field for field in fixed if "version" in said.lower())]
    if field := next((field for field in named if "version" in field.name.lower()), None):
        versions = [v for v in dict.fromkeys(_VERSION.findall(said)) if v != field.template]
        yield from (set_field(text, field, version) for version in versions[:_MOST_GUESSES])


def allowed_methods(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """Never DELETE, and no GET for a call with a body, which would pass by doing nothing."""
    allowed = re.findall(r"[A-Z]+", failure.headers.get("allow", "").upper())
    fitting = ["POST", "PUT", "PATCH"]
    if request.json is None:
        fitting.append("GET")
    methods = [method for method in fitting if method in allowed and method != request.method]
    if len(methods) == 1:
        yield put_entry(text, ("request", "method"), methods[0])
