// Package release has the tests of a release: that the API in api.txt still
// holds, that files from earlier releases open, that the manual's code compiles
// and its links resolve, and that the README's ways to install work.
//
// It is a module of its own, with the command dist. Nothing imports it.
package release
