import unittest

from orders import Orders
from stock import Stock


class OrdersTest(unittest.TestCase):
    def test_an_order_takes_stock(self):
        stock = Stock({"pen": 5})
        orders = Orders(stock)
        number = orders.place({"pen": 2})
        self.assertEqual((orders.status(number), stock.count("pen")), ("placed", 3))
