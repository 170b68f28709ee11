from memtend.hosts.hermes.config import Config  # MOVED

is_on, is_misread, misreading_fix = Config.is_gated, Config.is_misread, Config.misreading_fix
switch_warning = Config.gate_warning


def switch_key(subsystem: str) -> str:
    return f"{subsystem}.write_approval"
