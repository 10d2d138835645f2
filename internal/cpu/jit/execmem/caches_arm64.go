//go:build unix

package execmem

import "runtime"

// syncCaches makes the instruction caches of all cores see what was written to
// mem, which starts a page. Unlike on amd64, they do not watch the data caches.
func syncCaches(mem []byte) {
	// Apple's systems forbid asking, and their processors have no shorter lines.
	dataLine, codeLine := 64, 64
	if runtime.GOOS != "darwin" && runtime.GOOS != "ios" {
		ctr := cacheType()
		dataLine, codeLine = 4<<(ctr>>16&15), 4<<(ctr&15)
	}
	syncLines(mem, dataLine, codeLine)
}

// cacheType returns CTR_EL0.
func cacheType() uint64

//go:noescape
func syncLines(mem []byte, dataLine, codeLine int)
