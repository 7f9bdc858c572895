import unittest

from orders import Orders
from stock import Stock


class CancelTest(unittest.TestCase):
    def setUp(self):
        self.stock = Stock({"pen": 5, "ink": 1})
        self.orders = Orders(self.stock)
        self.number = self.orders.place({"pen": 2, "ink": 1})

    def state(self):
        return self.orders.status(self.number), self.stock.count("pen"), self.stock.count("ink")

    def test_put_back(self):
        self.stock.put_back("pen", 4)
        self.assertEqual(self.stock.count("pen"), 7)

    def test_stock_goes_back_once(self):
        for _ in range(2):
            self.orders.cancel(self.number)
            self.assertEqual(self.state(), ("cancelled", 5, 1))

    def test_a_shipped_order_stays_shipped(self):
        self.orders.ship(self.number)
        with self.assertRaises(ValueError):
            self.orders.cancel(self.number)
        self.assertEqual(self.state(), ("shipped", 3, 0))

    def test_a_cancelled_order_stays_cancelled(self):
        self.orders.cancel(self.number)
        with self.assertRaises(ValueError):
            self.orders.ship(self.number)
        self.assertEqual(self.state(), ("cancelled", 5, 1))
