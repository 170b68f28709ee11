import pytest
from jsonschema import Draft202012Validator

from memtend.agent.hermes.tools import definitions
from tests.harness import runnable_text

REFUSED_AT_THE_ROOT = {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"}
TEXT = {"type": "string"}
EITHER = [{"required": ["city"]}, {"required": ["zip"]}]
PLACE = {"properties": {"city": TEXT}, "required": ["city"]}


@pytest.mark.parametrize(
    ("parameters", "bad"),
    [
        ({"properties": {"city": TEXT, "zip": TEXT}, "anyOf": EITHER}, {}),
        ({"properties": {"city": TEXT, "zip": TEXT}, "oneOf": EITHER}, {"city": "a", "zip": "1"}),
        ({"properties": {"city": TEXT}, "not": {"required": ["zip"]}}, {"zip": "1"}),
        ({"allOf": [PLACE, True], "unevaluatedProperties": False}, {"city": "a", "zip": "1"}),
        ({"$ref": "#/$defs/p", "$defs": {"p": {"anyOf": [PLACE]}}}, {"city": 1}),
        ({"anyOf": [PLACE, {"$ref": "#/$defs/p"}], "$defs": {"p": {"allOf": [PLACE]}}}, {}),
        ({"allOf": [PLACE], "properties": {"city": {"$ref": "#/allOf/0/properties/city"}}}, {}),
    ],
)
def test_a_rule_that_providers_refuse_at_the_root_is_told_and_enforced(
    home, agent, parameters, bad
):
    text = runnable_text("hi", "Hi.", parameters=parameters)
    assert home.run("skills", "approve", home.create("hi", text).data["id"]).status == 0
    tool = agent.tools()["hi"]
    assert not REFUSED_AT_THE_ROOT & tool.schema.keys()
    assert "city" in tool.schema["properties"]
    assert all(word in tool.description for word in REFUSED_AT_THE_ROOT & parameters.keys())
    Draft202012Validator(tool.schema).validate({"city": "Oslo"})
    assert agent("hi", city="Oslo")["output"] == "Hi."
    assert agent.refused("hi", **bad)["code"] == "ERR_INVALID_FLAG"


def test_every_tool_of_the_server_and_the_plugin_is_a_plain_object(agent):
    schemas = [tool.schema for tool in agent.tools().values()]
    for schema in [*schemas, *(tool["parameters"] for tool in definitions())]:
        assert (schema["type"], REFUSED_AT_THE_ROOT & schema.keys()) == ("object", set())
