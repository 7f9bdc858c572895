package truncate

// Truncate keeps the first limit characters of text, and marks a cut with an ellipsis.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit] + "…"
}
