import re

SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text):
    """Returns the number of seconds."""
    match = re.fullmatch(r"(\d+)([hms])", text)
    if match is None:
        raise ValueError(f"not a duration: {text!r}")
    return int(match[1]) * SECONDS[match[2]]
