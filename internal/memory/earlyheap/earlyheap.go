// Package earlyheap holds the heap's ballast, and on Linux requests huge pages for the heap.
//
// It imports neither os nor time, so it is initialized before the libraries that do, while
// the heap is empty and a collection is cheap.
package earlyheap

// BallastBytes is the minimum allocation between two collections. Without it, a
// study of small fits spends half its time collecting a nearly empty heap. A
// higher GOGC has the same effect there, but multiplies the peak memory of large
// fits, and the runtime has no setting for a minimum heap size.
const BallastBytes = 32 << 20

// ballast counts as live heap, but is never read or written.
var ballast []byte

// ResizeBallast replaces the ballast, unless it has that size.
func ResizeBallast(size int) {
	if len(ballast) != size {
		ballast = make([]byte, size)
	}
}
