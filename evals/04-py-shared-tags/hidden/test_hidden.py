import unittest

from notes import Note


class NoteTest(unittest.TestCase):
    def test_new_notes_share_nothing(self):
        first = Note("a")
        first.tag("urgent")
        self.assertEqual(first.tags, ["urgent"])
        self.assertEqual(Note("b").tags, [])

    def test_a_given_list_is_copied(self):
        given = ["home"]
        first, second = Note("a", given), Note("b", given)
        first.tag("urgent")
        self.assertEqual(first.tags, ["home", "urgent"])
        self.assertEqual(second.tags, ["home"])
        self.assertEqual(given, ["home"])

    def test_an_empty_list_is_copied(self):
        given = []
        Note("a", given).tag("urgent")
        self.assertEqual(given, [])
