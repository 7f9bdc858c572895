/** Three small repositories with passing tests, each with faults left in for an issue to be about. */

const javascript = {
  ci: "npm test",
  files: {
    "package.json": `{
  "name": "text",
  "type": "module",
  "scripts": {
    "test": "node --test test/*.test.js"
  }
}
`,
    "README.md": "# text\n\nSlugs, truncation and durations.\n",
    "src/text.js": `export function slug(title) {
  return title.toLowerCase().replace(" ", "-");
}

/** Shortens text to at most \`length\` characters. */
export function truncate(text, length) {
  if (text.length <= length) return text;
  return text.slice(0, length) + "…";
}

export function capitalize(word) {
  return word[0].toUpperCase() + word.slice(1);
}
`,
    "src/duration.js": `const UNITS = { s: 1000, m: 60_000 };

export function parseDuration(text) {
  const match = /^(\\d+)([a-z]+)$/.exec(text);
  if (!match) throw new Error(\`Not a duration: \${text}\`);
  return Number(match[1]) * UNITS[match[2]];
}
`,
    "test/text.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { capitalize, slug, truncate } from "../src/text.js";

test("slug joins two words", () => {
  assert.equal(slug("Hello World"), "hello-world");
});

test("slug keeps digits", () => {
  assert.equal(slug("Top 10"), "top-10");
});

test("truncate leaves short text alone", () => {
  assert.equal(truncate("abc", 3), "abc");
});

test("capitalize raises the first letter", () => {
  assert.equal(capitalize("ada"), "Ada");
});
`,
    "test/duration.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { parseDuration } from "../src/duration.js";

test("reads seconds and minutes", () => {
  assert.equal(parseDuration("2s"), 2000);
  assert.equal(parseDuration("3m"), 180_000);
});

test("refuses a bare word", () => {
  assert.throws(() => parseDuration("soon"));
});
`,
  },
};

const python = {
  ci: "python3 -m pytest",
  files: {
    "pyproject.toml": `[project]
name = "shop"
version = "1.0"
dependencies = []

[tool.pytest.ini_options]
testpaths = ["tests"]
`,
    "README.md": "# shop\n\nPrices and statistics.\n",
    "shop/__init__.py": "",
    "shop/prices.py": `def split(cents, people):
    """Shares a bill, in whole cents."""
    return [cents // people] * people


def discount(cents, percent):
    if percent < 0:
        raise ValueError("percent must not be negative")
    return cents - cents * percent // 100


def show(cents):
    return f"{cents // 100}.{cents % 100}"
`,
    "shop/stats.py": `def mean(values):
    return sum(values) / len(values)


def median(values):
    ordered = sorted(values)
    return ordered[len(ordered) // 2]
`,
    "tests/test_prices.py": `import pytest

from shop.prices import discount, show, split


def test_split_evenly():
    assert split(900, 3) == [300, 300, 300]


@pytest.mark.parametrize("percent, expected", [(0, 1000), (25, 750), (100, 0)])
def test_discount(percent, expected):
    assert discount(1000, percent) == expected


def test_discount_refuses_negative():
    with pytest.raises(ValueError):
        discount(1000, -1)


def test_show():
    assert show(1250) == "12.50"
`,
    "tests/test_stats.py": `from shop.stats import mean, median


def test_mean():
    assert mean([1, 2, 6]) == 3


def test_median_of_odd_count():
    assert median([5, 1, 3]) == 3
`,
  },
};

const go = {
  setup: "go mod download",
  ci: "go test ./...",
  files: {
    "go.mod": "module example.com/version\n\ngo 1.21\n",
    "README.md": "# version\n\nParses and compares versions.\n",
    "version.go": `package version

import (
	"fmt"
	"strconv"
	"strings"
)

type Version struct{ Major, Minor int }

// Parse reads a version such as 1.2.
func Parse(text string) (Version, error) {
	parts := strings.Split(text, ".")
	if len(parts) != 2 {
		return Version{}, fmt.Errorf("not a version: %q", text)
	}
	major, err := strconv.Atoi(parts[0])
	if err != nil {
		return Version{}, err
	}
	minor, _ := strconv.Atoi(parts[1])
	return Version{major, minor}, nil
}

// Less reports whether a comes before b.
func Less(a, b Version) bool {
	return a.Major < b.Major
}

func Latest(all []Version) Version {
	latest := all[0]
	for _, each := range all {
		if Less(latest, each) {
			latest = each
		}
	}
	return latest
}
`,
    "version_test.go": `package version

import "testing"

func TestParse(t *testing.T) {
	got, err := Parse("1.2")
	if err != nil || got != (Version{1, 2}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "1", "x.2"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestLess(t *testing.T) {
	cases := []struct {
		name string
		a, b Version
		want bool
	}{
		{"older major", Version{1, 9}, Version{2, 0}, true},
		{"newer major", Version{2, 0}, Version{1, 9}, false},
		{"equal", Version{1, 1}, Version{1, 1}, false},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := Less(c.a, c.b); got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
`,
  },
};

export const PROJECTS = { javascript, python, go };

/**
 * The files that a case changes, with their new text or null. An edit is a file's whole text, null to delete it, or a
 * list of `[old, new]` replacements, in which an empty `old` appends.
 */
export function changedFiles({ project, edits }) {
  const replace =
    (path) =>
    (text, [old, next]) => {
      if (!text.includes(old)) throw new Error(`${path} does not hold ${JSON.stringify(old)}`);
      return old === "" ? text + next : text.replace(old, () => next);
    };
  const apply = (path, edit) =>
    Array.isArray(edit) ? edit.reduce(replace(path), PROJECTS[project].files[path]) : edit;
  return Object.fromEntries(Object.entries(edits).map(([path, edit]) => [path, apply(path, edit)]));
}
