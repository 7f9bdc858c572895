package spans

import (
	"slices"
	"testing"
)

func TestOverlap(t *testing.T) {
	if got := Merge([]Span{{1, 3}, {2, 5}}); !slices.Equal(got, []Span{{1, 5}}) {
		t.Errorf("got %v", got)
	}
}
