// Package optest has only tests. They take each row of the IR's table of
// operations through every part of the compiler that must know the operation, and
// fail with the names of the operation and of the part.
package optest
