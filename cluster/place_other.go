//go:build !linux

package cluster

func allowedCores() []byte { return nil }
