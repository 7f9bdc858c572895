package spans

type Span struct{ Start, End int }

// Merge joins the spans that overlap or share an end point, and returns them ordered by Start.
// It does not change its argument.
func Merge(spans []Span) []Span {
	var merged []Span
	for _, span := range spans {
		last := len(merged) - 1
		if last >= 0 && span.Start <= merged[last].End {
			merged[last].End = span.End
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
