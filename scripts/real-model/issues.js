/** `hidden` is Python that Harness never sees. It fails on `files`, and passes once `fix` is written over them. */
export const ISSUES = [
  {
    name: "greeting",
    title: "Fix the spelling of the greeting",
    body: 'In `greeting.py`, `greet("Ada")` returns `"Helo, Ada!"`. It should return `"Hello, Ada!"`.',
    files: { "greeting.py": 'def greet(name):\n    return f"Helo, {name}!"\n' },
    fix: { "greeting.py": 'def greet(name):\n    return f"Hello, {name}!"\n' },
    hidden: `
from greeting import greet
assert greet("Ada") == "Hello, Ada!"
assert greet("Grace Hopper") == "Hello, Grace Hopper!"
`,
  },
  {
    name: "area",
    title: "The area of a rectangle is wrong",
    body: "In `shapes.py`, `area(3, 4)` returns 7. It should multiply the sides and return 12.",
    files: { "shapes.py": "def area(width, height):\n    return width + height\n" },
    fix: { "shapes.py": "def area(width, height):\n    return width * height\n" },
    hidden: `
from shapes import area
assert area(3, 4) == 12
assert area(5, 0) == 0
assert area(2.5, 2) == 5
`,
  },
  {
    name: "mean",
    title: "The mean of an empty list crashes",
    body: "In `stats.py`, `mean([])` raises ZeroDivisionError. It should return 0.",
    files: { "stats.py": "def mean(numbers):\n    return sum(numbers) / len(numbers)\n" },
    fix: { "stats.py": "def mean(numbers):\n    return sum(numbers) / len(numbers) if numbers else 0\n" },
    hidden: `
from stats import mean
assert mean([]) == 0
assert mean([1, 2]) == 1.5
assert mean([-4]) == -4
`,
  },
];
