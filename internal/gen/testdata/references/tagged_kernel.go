//go:build linux

// want-2 "remove its build constraint"
package p
