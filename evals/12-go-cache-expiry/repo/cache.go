package cache

import "time"

type entry struct {
	value   string
	written time.Time
}

type Cache struct {
	now          func() time.Time
	entries      map[string]entry
	hits, misses int
}

// New makes a cache that reads the time from now.
func New(now func() time.Time) *Cache {
	return &Cache{now: now, entries: map[string]entry{}}
}

func (c *Cache) Set(key, value string) {
	c.entries[key] = entry{value: value, written: c.now()}
}

func (c *Cache) Get(key string) (string, bool) {
	found, ok := c.entries[key]
	if !ok {
		c.misses++
		return "", false
	}
	c.hits++
	return found.value, true
}
