//go:build unix && !arm64

package execmem

func syncCaches([]byte) {}
