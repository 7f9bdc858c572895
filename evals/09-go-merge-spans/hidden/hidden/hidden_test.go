package hidden

import (
	"slices"
	"testing"

	"example.com/spans"
)

func of(ends ...int) (list []spans.Span) {
	for i := 0; i < len(ends); i += 2 {
		list = append(list, spans.Span{Start: ends[i], End: ends[i+1]})
	}
	return list
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ given, want []spans.Span }{
		{of(1, 10, 2, 3), of(1, 10)},
		{of(5, 6, 1, 2), of(1, 2, 5, 6)},
		{of(7, 8, 2, 3, 1, 9), of(1, 9)},
		{of(3, 4, 1, 3, 5, 6), of(1, 4, 5, 6)},
		{of(), of()},
	} {
		given := slices.Clone(c.given)
		if got := spans.Merge(given); !slices.Equal(got, c.want) {
			t.Errorf("Merge(%v) = %v, want %v", c.given, got, c.want)
		}
		if !slices.Equal(given, c.given) {
			t.Errorf("Merge changed %v to %v", c.given, given)
		}
	}
}
