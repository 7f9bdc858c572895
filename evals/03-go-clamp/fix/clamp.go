package clamp

// Clamp limits value to the range from low to high.
func Clamp(value, low, high int) int {
	return max(low, min(value, high))
}
