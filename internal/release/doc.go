// Package release has only tests. They hold Lockstep to what it has promised
// and written down: the recorded API, the files that earlier releases wrote, the
// manual's code, and the README's way to install it.
package release
