package lockstep

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// bytesFor returns the size of n elements, if a device can hold them.
func bytesFor[T any](n int) (int, error) {
	t := reflect.TypeFor[T]()
	if _, err := launch.Layout(t); err != nil {
		return 0, err
	}
	size := sizeOf[T]()
	switch {
	case n < 0:
		return 0, errs.Invalid("a buffer of negative length %d", n)
	case size == 0:
		return 0, errs.Invalid("a buffer of %s, which has no size", t)
	case n > backend.MaxLen/size:
		return 0, fmt.Errorf("%w: no buffer holds %d elements of %s", ErrOutOfMemory, n, t)
	}
	return n * size, nil
}

// elements is the inverse of hostmem.Bytes.
func elements[T any](b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/sizeOf[T]())
}
