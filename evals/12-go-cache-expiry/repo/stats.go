package cache

type Stats struct{ Entries, Hits, Misses int }

func (c *Cache) Stats() Stats {
	return Stats{Entries: len(c.entries), Hits: c.hits, Misses: c.misses}
}
