package hidden

import (
	"testing"
	"time"

	"example.com/cache"
)

func start() (*cache.Cache, func(time.Duration)) {
	now := time.Unix(1000, 0)
	return cache.New(func() time.Time { return now }), func(d time.Duration) { now = now.Add(d) }
}

func TestExpiresOnTheMoment(t *testing.T) {
	c, wait := start()
	c.SetFor("a", "1", time.Minute)
	wait(time.Minute - time.Nanosecond)
	if value, ok := c.Get("a"); !ok || value != "1" {
		t.Errorf("before its time: got %q, %v", value, ok)
	}
	wait(time.Nanosecond)
	if _, ok := c.Get("a"); ok {
		t.Error("the entry outlived its time")
	}
	if got := c.Stats(); got != (cache.Stats{Hits: 1, Misses: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestStatsLeaveOutWhatNobodyAskedFor(t *testing.T) {
	c, wait := start()
	c.SetFor("a", "1", time.Second)
	c.SetFor("b", "2", time.Hour)
	c.Set("c", "3")
	wait(time.Second)
	if got := c.Stats(); got != (cache.Stats{Entries: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestSettingAgainReplacesTheExpiry(t *testing.T) {
	c, wait := start()
	c.SetFor("kept", "1", time.Second)
	c.Set("kept", "2")
	c.SetFor("longer", "1", time.Second)
	c.SetFor("longer", "2", time.Hour)
	c.Set("gone", "1")
	c.SetFor("gone", "2", time.Second)
	wait(time.Minute)
	for key, want := range map[string]bool{"kept": true, "longer": true, "gone": false} {
		if _, ok := c.Get(key); ok != want {
			t.Errorf("%s: found is %v", key, ok)
		}
	}
}
