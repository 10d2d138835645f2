package errs_test

import (
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func TestJoin(t *testing.T) {
	closed := errs.Closed("stream")
	rt.OK(t, errs.Join(), errs.Join(nil, errs.Join(nil)))
	rt.Equal(t, "one error", errs.Join(nil, closed), closed)
	all := errs.Join(errs.Join(closed, errs.Nil("buffer")), nil, errs.Argument(2, "x", errs.ErrAborted))
	rt.Equal(t, "text", all.Error(), "the stream is closed\ninvalid argument: the buffer is nil\nargument 2 (x): aborted")
	for _, kind := range []error{errs.ErrClosed, errs.ErrArgument, errs.ErrAborted} {
		rt.Fails(t, all, kind)
	}
}
