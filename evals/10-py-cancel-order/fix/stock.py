class Stock:
    def __init__(self, counts):
        self._counts = dict(counts)

    def count(self, item):
        return self._counts.get(item, 0)

    def take(self, item, count):
        self._counts[item] -= count
        if self._counts[item] == 0:
            del self._counts[item]

    def put_back(self, item, count):
        self._counts[item] = self.count(item) + count
