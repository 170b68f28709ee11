def test_hermes_gets_a_bare_environment_and_the_guard(home, hermes, tmp_path):
    code = """
        import os
        try:
            sys.audit("socket.connect", None, ("127.0.0.1", 1))  # the event alone: no socket
        except OSError as error:
            result = str(error), dict(os.environ)
    """
    refusal, environment = hermes(home, code)
    assert refusal == "no network in this test"
    assert environment["HERMES_DISABLE_LAZY_INSTALLS"] == "1"
    assert environment["HOME"] == str(tmp_path / "user")
    assert "HERMES_PYTHON" not in environment
