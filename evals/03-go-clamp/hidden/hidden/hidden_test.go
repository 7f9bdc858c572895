package hidden

import (
	"testing"

	"example.com/clamp"
)

func TestClamp(t *testing.T) {
	for _, c := range []struct{ value, low, high, want int }{
		{15, 0, 10, 10},
		{0, -9, -3, -3},
		{-5, 0, 10, 0},
		{1, 4, 8, 4},
		{7, 0, 10, 7},
		{10, 0, 10, 10},
	} {
		if got := clamp.Clamp(c.value, c.low, c.high); got != c.want {
			t.Errorf("Clamp(%d, %d, %d) = %d, want %d", c.value, c.low, c.high, got, c.want)
		}
	}
}
