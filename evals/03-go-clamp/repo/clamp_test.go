package clamp

import "testing"

func TestWithinRange(t *testing.T) {
	if got := Clamp(5, 0, 10); got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}
