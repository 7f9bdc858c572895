import unittest

from notes import Note


class NoteTest(unittest.TestCase):
    def test_a_tag_is_added_once(self):
        note = Note("a", ["home"])
        note.tag("urgent")
        note.tag("urgent")
        self.assertEqual(note.tags, ["home", "urgent"])
