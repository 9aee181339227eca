import unittest

from stats import average, total


class StatsTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2, 3]), 6)

    def test_average(self):
        self.assertEqual(average([2, 4, 9]), 5)
        self.assertEqual(average([7]), 7)
