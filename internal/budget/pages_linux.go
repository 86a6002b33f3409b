package budget

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HugePages asks for them for a large table that is read at random, and returns it. Without them, most reads would miss
// the TLB as well as the processor's cache.
func HugePages[T any](table []T) []T {
	const hugePage = 2 << 20
	if size := bytesOf[T](uint64(len(table))); size >= hugePage {
		start := unsafe.Pointer(unsafe.SliceData(table))
		toPage := -uintptr(start) % uintptr(os.Getpagesize())
		_ = unix.Madvise(unsafe.Slice((*byte)(start), size)[toPage:], unix.MADV_HUGEPAGE) // only a hint
	}
	return table
}
