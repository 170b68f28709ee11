import pytest

from benchmarks.drift_cases import KEY, SKILL, serve, weather


@pytest.fixture
def api(home):
    """A weather API that the profile may call, with its key in the profile's .env."""
    with serve(weather()) as server:
        home.put(".env", f"WEATHER_KEY={KEY}\n")
        home.run("config", "set", "skills.allowed_hosts", server.base)
        yield server


@pytest.fixture
def elsewhere(home, api):
    """A second allowed server, which is another host as far as a skill is concerned."""
    with serve(weather(header=("Authorization", None))) as server:
        home.run("config", "set", "skills.allowed_hosts", f"{api.base},{server.base}")
        yield server


@pytest.fixture
def forecast(home, api):
    """The approved weather skill, as a function that runs it."""
    home.run(
        "skills", "approve", home.create("weather", SKILL.replace("BASE", api.base)).data["id"]
    )
    return lambda city="Oslo": home.run("skills", "run", "weather", "--arg", f"city={city}")
