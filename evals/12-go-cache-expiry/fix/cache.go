package cache

import "time"

type entry struct {
	value   string
	written time.Time
	ttl     *time.Duration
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

// SetFor sets an entry that is gone once ttl has passed.
func (c *Cache) SetFor(key, value string, ttl time.Duration) {
	c.entries[key] = entry{value: value, written: c.now(), ttl: &ttl}
}

func (c *Cache) expired(e entry) bool {
	return e.ttl != nil && c.now().Sub(e.written) >= *e.ttl
}

func (c *Cache) Get(key string) (string, bool) {
	found, ok := c.entries[key]
	if !ok || c.expired(found) {
		delete(c.entries, key)
		c.misses++
		return "", false
	}
	c.hits++
	return found.value, true
}
