import pytest

from tests.harness import takes


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, "The token in the Authorization header was revoked"), "credential"),
        ((401, "Invalid token in the Authorization header"), "credential"),
        ((401, "This key is no longer valid; create another instead"), "credential"),
        ((401, "", {"WWW-Authenticate": 'Bearer error="invalid_token"'}), "credential"),
        ((401, "Invalid API key. Send it in the X-Api-Key header."), "auth"),
        ((403, "Forbidden"), "credential"),
        ((403, "API rate limit exceeded"), "rate_limit"),
        ((400, "API key not valid. Please pass a valid API key."), "credential"),
        ((400, "Your credit balance is too low"), "payment"),
        ((400, "Quota exceeded for this project"), "rate_limit"),
        ((400, "Unknown parameter 'quota', use 'limit'"), "parameter"),
        ((400, "Missing required parameter rate_limit"), "parameter"),
        ((400, {"q": ["Ensure this value is less than 4 letters."]}), "argument"),
        ((400, {"message": "querystring/q must be equal to one of the values"}), "argument"),
        ((422, {"detail": [{"loc": ["query", "q"], "msg": "Input should be a city"}]}), "argument"),
        ((400, {"error": {"message": "No matching location found."}}), "argument"),
        ((200, {"Information": "Our limit is 25 requests per day."}), "rate_limit"),
        ((200, {"title": "Maintenance tips"}), "shape"),
        ((204, ""), "argument"),
        ((301, "", {"Location": "/users/sign_in"}), "credential"),
    ],
    ids=str,
)
def test_the_cause_of_a_failure(api, forecast, answer, cause):
    api.behaviour = lambda asked: (200, "<p>Hello</p>") if "sign_in" in asked.path else answer
    assert forecast().data["cause"] == cause


def test_a_refused_value_that_the_skill_itself_holds_is_drift(home, api):
    request = {"url": api.base, "query": {"q": "{{ q }}", "units": "si"}}
    home.runnable("it", "Done.", parameters=takes("q"), request=request)
    api.behaviour = lambda _: (400, "Invalid value for units")
    assert home.run("skills", "run", "it", "--arg", "q=x").data["drift"]


def test_a_402_asks_for_payment_and_not_for_patience(api, forecast):
    api.behaviour = lambda _: (402, "")
    assert forecast().envelope["suggestions"] == [
        "Do not patch the skill. The provider wants payment. "
        "The owner must see to the plan or the balance."
    ]


def test_a_post_answered_with_no_content_is_not_to_be_sent_again(home, api):
    home.runnable("it", "Done.", request={"method": "POST", "url": api.base}, expect=["id"])
    api.behaviour = lambda _: (204, "")
    ran = home.run("skills", "run", "it")
    assert ran.envelope["error"] == "it API answered 204 with no content, so without id"
    assert ran.envelope["suggestions"][0].startswith("The request went through, so do not send")


def test_a_message_ends_in_one_full_stop(home, api, forecast):
    api.behaviour = lambda _: (503, "We are down.")
    forecast()
    assert "We are down. Do not patch" in home.run("skills", "heal").data["skills"][0]["reason"]
