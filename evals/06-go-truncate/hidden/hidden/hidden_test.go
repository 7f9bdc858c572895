package hidden

import (
	"testing"

	"example.com/truncate"
)

func TestTruncate(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{"héllo", 2, "hé…"},
		{"日本語です", 3, "日本語…"},
		{"héllo", 5, "héllo"},
		{"日本語", 4, "日本語"},
		{"hello", 3, "hel…"},
		{"", 0, ""},
	} {
		if got := truncate.Truncate(c.text, c.limit); got != c.want {
			t.Errorf("Truncate(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}
