// Package crosscheck tests Lockstep against other people's modules. It is a
// module of its own, so that the library does not require them.
//
// Nothing imports it.
package crosscheck
