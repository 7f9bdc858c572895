import unittest

from paging import page_count


class PageCountTest(unittest.TestCase):
    def test_a_partly_filled_page_counts(self):
        self.assertEqual(page_count(21, 10), 3)
        self.assertEqual(page_count(1, 50), 1)
        self.assertEqual(page_count(13, 7), 2)

    def test_full_pages_gain_none(self):
        self.assertEqual(page_count(20, 10), 2)
        self.assertEqual(page_count(5, 1), 5)

    def test_no_items_need_no_page(self):
        self.assertEqual(page_count(0, 10), 0)
