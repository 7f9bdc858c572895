package truncate

import "testing"

func TestLongText(t *testing.T) {
	if got := Truncate("hello", 3); got != "hel…" {
		t.Errorf("got %q", got)
	}
}
