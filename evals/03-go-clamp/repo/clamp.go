package clamp

// Clamp limits value to the range from low to high.
func Clamp(value, low, high int) int {
	if value < low || value > high {
		return low
	}
	return value
}
