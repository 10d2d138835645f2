// Package imaging merges pictures onto a panorama that wraps horizontally, and
// halves and doubles images. Its operations compute what those of the stitchEm
// video stitcher do, and docs/imaging.md defines each of them exactly.
//
// An operation checks its arguments and queues a kernel on a stream. The pixel
// types and their functions also work in other packages' kernels.
//
// Of this module, the package imports only the root package, kernel and registry.
package imaging

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library -likely
