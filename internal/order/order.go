// Package order compares what package cmp does not.
package order

// FalseFirst compares two booleans.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
