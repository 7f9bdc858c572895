setup: ""
ci: python3 -m unittest
test: python3 -m unittest test_hidden
expect: Ran 3 tests
