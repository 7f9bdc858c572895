import unittest

from durations import parse_duration


class DurationTest(unittest.TestCase):
    def test_one_unit(self):
        self.assertEqual(parse_duration("2h"), 7200)

    def test_an_unknown_unit(self):
        with self.assertRaises(ValueError):
            parse_duration("2d")
