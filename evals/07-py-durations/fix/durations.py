import re

SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text):
    """Returns the number of seconds."""
    match = re.fullmatch(r"(?:(?P<h>\d+)h)?(?:(?P<m>\d+)m)?(?:(?P<s>\d+)s)?", text)
    if match is None or text == "":
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(count) * SECONDS[unit] for unit, count in match.groupdict("0").items())
