class Orders:
    def __init__(self, stock):
        self._stock = stock
        self._orders = []

    def place(self, items):
        """Takes a count for each item, and returns the order's number."""
        if any(self._stock.count(item) < count for item, count in items.items()):
            raise ValueError("not enough stock")
        for item, count in items.items():
            self._stock.take(item, count)
        self._orders.append({"items": dict(items), "status": "placed"})
        return len(self._orders) - 1

    def status(self, number):
        return self._orders[number]["status"]

    def ship(self, number):
        self._orders[number]["status"] = "shipped"
