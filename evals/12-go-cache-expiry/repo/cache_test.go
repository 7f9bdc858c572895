package cache

import (
	"testing"
	"time"
)

func TestStats(t *testing.T) {
	c := New(time.Now)
	c.Set("a", "1")
	c.Get("a")
	c.Get("b")
	if got := c.Stats(); got != (Stats{Entries: 1, Hits: 1, Misses: 1}) {
		t.Errorf("got %+v", got)
	}
}
