package cache

type Stats struct{ Entries, Hits, Misses int }

func (c *Cache) Stats() Stats {
	stats := Stats{Hits: c.hits, Misses: c.misses}
	for _, e := range c.entries {
		if !c.expired(e) {
			stats.Entries++
		}
	}
	return stats
}
