//go:build unix && !darwin

package execmem

func checkSigning() error { return nil }
