import unittest

from durations import parse_duration


class DurationTest(unittest.TestCase):
    def test_durations(self):
        cases = {"1h30m": 5400, "2m5s": 125, "1h1s": 3601, "1h2m3s": 3723, "90m": 5400, "0s": 0}
        for text, seconds in cases.items():
            with self.subTest(text):
                self.assertEqual(parse_duration(text), seconds)

    def test_other_text(self):
        for text in ["", "30", "1h30", "h", "30m1h", "1h1h", "x1h", "1h30mx", "1h 30m", "2d"]:
            with self.subTest(text), self.assertRaises(ValueError):
                parse_duration(text)
