//go:build !linux

package budget

// HugePages returns the table, since only Linux can be asked for them.
func HugePages[T any](table []T) []T { return table }
