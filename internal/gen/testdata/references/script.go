//go:build ignore

package p

func max() {}
