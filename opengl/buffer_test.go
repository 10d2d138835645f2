package opengl_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
	"github.com/lockstep-go/lockstep/opengl"
)

func TestChecks(t *testing.T) {
	each(t, func(r *rig) {
		gltest.Check(r.T, &r.gl.Functions, r.dev)
		r.noGLError()
	})
}

func TestWindow(t *testing.T) {
	w := gltest.Window(t, 16, 16)
	if api := must(gl.Current()).Handles.API; api != "GLX" {
		t.Errorf("the window's context is of %s", api)
	}
	gltest.Check(t, &w.Functions, gltest.Open(t, "cpu"))
}

// One program for each device, since some take a second over a kernel.
func TestKernels(t *testing.T) {
	each(t, func(r *rig) {
		releaseCoversAllStreams(r)
		graphsEndWithTheirTurn(r)
		faultsAreReported(r)
		r.noGLError()
	})
}

func releaseCoversAllStreams(r *rig) {
	const rounds = 100_000
	b, name := r.buffer(1, 2)
	other, want := must(r.dev.NewStream()), uint32(1)
	for range 3 {
		x := must(b.Acquire(r.s, opengl.ReadWrite))
		r.ok(r.launch(other, "churn", 1, x, rounds), x.Close(), b.Release(r.Context(), r.s))
		for range rounds {
			want = want*1664525 + 1013904223
		}
		r.holds(name, want, 2)
		r.s, other = other, r.s
	}
	r.ok(b.Close())
}

func graphsEndWithTheirTurn(r *rig) {
	b, name := r.buffer(1, 2, 3, 4)
	first := must(b.Acquire(r.s, opengl.ReadWrite))
	tail := must(first.Slice(2, 4))
	view := must(lockstep.NewView2(first, 2, 2))
	g := must(r.s.Capture(func(s *lockstep.Stream) error { return r.launch(s, "add", 2, tail, uint32(10)) }))
	r.ok(g.Replay(r.s), b.Release(r.Context(), r.s))
	r.holds(name, 1, 2, 13, 14)

	second := must(b.Acquire(r.s, opengl.ReadWrite))
	for _, err := range []error{g.Replay(r.s), r.launch(r.s, "add", 2, tail, uint32(1)), failure(view.Slice(0, 0, 1)), failure(lockstep.Download(r.Context(), r.s, first))} {
		r.refused(err, lockstep.ErrClosed, "gone back to OpenGL")
	}
	r.ok(lockstep.Rebind(g, first, second), g.Replay(r.s), b.Release(r.Context(), r.s))
	r.holds(name, 1, 2, 23, 24)

	_, err := r.s.Capture(func(s *lockstep.Stream) error { return failure(b.Acquire(s, opengl.ReadWrite)) })
	r.refused(err, lockstep.ErrArgument, "inside a recording")
	r.ok(b.Close())
}

func faultsAreReported(r *rig) {
	isFault := func(err error) {
		r.Helper()
		if fault, ok := errors.AsType[*lockstep.FaultError](err); !ok || fault.Index != 99 {
			r.Errorf("got %v, want the fault of index 99", err)
		}
	}
	b, name := r.buffer(99)
	other := must(r.dev.NewStream())
	for _, s := range []*lockstep.Stream{r.s, other} {
		r.gl.BufferSubData(glcontext.ArrayBuffer, 0, 4, words(99))
		r.ok(r.launch(s, "pick", 1, must(b.Acquire(r.s, opengl.ReadWrite))))
		isFault(b.Release(r.Context(), r.s))
	}
	isFault(other.Sync(r.Context()))

	// Data stays spoilt after a wait has told of it.
	spoilt := must(lockstep.Upload(r.s, []uint32{99}))
	r.ok(r.launch(r.s, "pick", 1, spoilt))
	isFault(r.s.Sync(r.Context()))
	r.ok(lockstep.Copy(r.s, must(b.Acquire(r.s, opengl.WriteDiscard)), spoilt))
	isFault(b.Release(r.Context(), r.s))

	texture := r.gl.NewTexture(glcontext.RGBA8, 1, 1, words(5))
	isFault(must(opengl.NewTexture(r.dev, glcontext.Texture2D, texture, 0)).Write(r.Context(), r.s, spoilt))
	if got := r.gl.TextureBytes(texture, glcontext.RGBA8, 1, 1); !slices.Equal(got, words(5)) {
		r.Errorf("a write that failed has left %v", got)
	}

	r.ok(lockstep.Fill(r.s, must(b.Acquire(r.s, opengl.WriteDiscard)), 6), b.Release(r.Context(), r.s))
	r.holds(name, 6)
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// A release with a cancelled context succeeds only if it does not wait.
func TestReleaseWaitsOnlyIfItMust(t *testing.T) {
	for _, device := range []string{likeCUDA, likeOpenCL, "cpu"} {
		t.Run(device, func(t *testing.T) {
			r := newRig(t, glcontext.Desktop, device)
			b, name := r.buffer(0, 0)
			r.ok(r.launch(r.s, "add", 2, must(b.Acquire(r.s, opengl.ReadWrite)), uint32(1)))
			if err := b.Release(cancelled(), r.s); device == likeCUDA {
				r.ok(err)
			} else {
				r.refused(err, context.Canceled, "")
				r.ok(b.Release(t.Context(), r.s))
			}
			r.ok(r.launch(r.s, "pick", 1, must(b.Acquire(r.s, opengl.ReadWrite))))
			r.refused(b.Release(cancelled(), r.s), context.Canceled, "")
			r.ok(b.Release(t.Context(), r.s))
			r.holds(name, 1, 1)
		})
	}
}

func TestTurns(t *testing.T) {
	each(t, func(r *rig) {
		b, name := r.buffer(1, 2)
		twin := must(opengl.NewBuffer[uint32](r.dev, name))
		r.refused(b.Release(r.Context(), r.s), lockstep.ErrArgument, "not acquired")
		r.refused(failure(b.Acquire(r.s, 3)), lockstep.ErrArgument, "no kind of access")
		x := must(b.Acquire(r.s, opengl.ReadWrite))
		r.refused(failure(b.Acquire(r.s, opengl.ReadWrite)), lockstep.ErrArgument, "acquired already")
		r.refused(failure(twin.Acquire(r.s, opengl.ReadOnly)), lockstep.ErrArgument, "acquired already")

		closed := must(r.dev.NewStream())
		r.ok(lockstep.Fill(r.s, x, 3), closed.Close())
		r.refused(b.Release(r.Context(), closed), lockstep.ErrClosed, "stream")
		r.refused(b.Release(r.Context(), gltest.Open(r.T, "cpu").Stream()), lockstep.ErrArgument, "another device")
		r.ok(b.Release(r.Context(), r.s))
		r.holds(name, 3, 3)
		if b.Len() != 2 || r.dev.Memory().InUse != 0 {
			r.Errorf("the length is %d, and %d bytes are in use", b.Len(), r.dev.Memory().InUse)
		}
	})
}

func TestContexts(t *testing.T) {
	eachAPI(t, func(r *rig, _ bool) {
		b, name := r.buffer(1)
		texture := must(opengl.NewTexture(r.dev, glcontext.Texture2D, r.gl.NewTexture(glcontext.RGBA8, 1, 1, nil), 0))
		x := must(b.Acquire(r.s, opengl.ReadWrite))
		r.ok(lockstep.Fill(r.s, x, 2))
		allRefused := func(phrase string) {
			for _, err := range []error{
				failure(b.Acquire(r.s, opengl.ReadOnly)), b.Release(r.Context(), r.s), b.Close(),
				texture.Read(r.s, x), texture.Write(r.Context(), r.s, x), texture.Close(),
			} {
				r.refused(err, opengl.ErrNotCurrent, phrase)
			}
		}
		elsewhere := func(f func()) {
			done := make(chan struct{})
			go func() {
				defer close(done)
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				f()
			}()
			<-done
		}
		elsewhere(func() {
			allRefused("LockOSThread")
			for _, err := range []error{
				failure(opengl.Devices()), failure(opengl.Open("cpu")), failure(opengl.NewBuffer[uint32](r.dev, name)),
				failure(opengl.NewTexture(r.dev, glcontext.Texture2D, 1, 0)),
			} {
				r.refused(err, opengl.ErrNotCurrent, "this thread has none")
			}
		})
		second := must(glcontext.NewHeadless(glcontext.Desktop))
		allRefused("another than the object's")
		second.Close()

		elsewhere(func() { // a context may move
			r.gl.MakeCurrent()
			defer r.gl.Leave()
			if err := b.Release(r.Context(), r.s); err != nil {
				r.Error(err)
			}
		})
		r.gl.MakeCurrent()
		r.holds(name, 2)
	})
}

func TestChangedBuffers(t *testing.T) {
	eachAPI(t, func(r *rig, _ bool) {
		for phrase, change := range map[string]func(name uint32){
			"was deleted":               func(name uint32) { r.gl.DeleteBuffers(1, &name) },
			"resized from 8 to 4 bytes": func(uint32) { r.gl.BufferData(glcontext.ArrayBuffer, 4, nil, glcontext.DynamicDraw) },
		} {
			b, name := r.buffer(1, 2)
			x := must(b.Acquire(r.s, opengl.ReadWrite))
			change(name)
			r.ok(lockstep.Fill(r.s, x, 3))
			r.refused(b.Release(r.Context(), r.s), opengl.ErrChanged, phrase)
			r.refused(lockstep.Fill(r.s, x, 3), lockstep.ErrClosed, "")
			r.gl.NewBuffer(words(1, 2)) // which may get the same name
			r.refused(failure(b.Acquire(r.s, opengl.ReadWrite)), opengl.ErrChanged, phrase)
			r.ok(b.Close())
		}

		b, _ := r.buffer(1)
		r.gl.MapBufferRange(glcontext.ArrayBuffer, 0, 4, 1)
		r.refused(failure(b.Acquire(r.s, opengl.ReadWrite)), lockstep.ErrArgument, "is mapped")
		r.gl.UnmapBuffer(glcontext.ArrayBuffer)
		r.ok(failure(b.Acquire(r.s, opengl.ReadWrite)), b.Release(r.Context(), r.s))
		r.noGLError()
	})
}

func TestImmutableStorage(t *testing.T) {
	const persistentlyReadable = 0x1 | 0x40 | 0x80
	eachAPI(t, func(r *rig, _ bool) {
		for _, flags := range []uint32{0, persistentlyReadable} {
			var name uint32
			r.gl.GenBuffers(1, &name)
			r.gl.BindBuffer(glcontext.ArrayBuffer, name)
			if r.gl.BufferStorage(glcontext.ArrayBuffer, 8, words(1, 2), flags); r.gl.GetError() != 0 {
				r.Skip("there is no glBufferStorage")
			}
			if flags != 0 {
				r.gl.MapBufferRange(glcontext.ArrayBuffer, 0, 8, flags)
			}
			b := must(opengl.NewBuffer[uint32](r.dev, name))
			r.ok(lockstep.Fill(r.s, must(must(b.Acquire(r.s, opengl.ReadWrite)).Slice(1, 2)), 7), b.Release(r.Context(), r.s))
			if got := must(lockstep.Download(r.Context(), r.s, must(b.Acquire(r.s, opengl.ReadOnly)))); !slices.Equal(got, []uint32{1, 7}) {
				r.Errorf("with flags %#x the buffer holds %v", flags, got)
			}
			r.noGLError()
		}
	})
}

func TestBadBuffers(t *testing.T) {
	eachAPI(t, func(r *rig, _ bool) {
		name := r.gl.NewBuffer(words(1, 2, 3))
		for phrase, err := range map[string]error{
			"device is nil":       failure(opengl.NewBuffer[byte](nil, name)),
			"0 is not a buffer":   failure(opengl.NewBuffer[byte](r.dev, 0)),
			"999 is not a buffer": failure(opengl.NewBuffer[byte](r.dev, 999)),
			"is empty":            failure(opengl.NewBuffer[byte](r.dev, r.gl.NewBuffer(nil))),
			"number of float64":   failure(opengl.NewBuffer[float64](r.dev, name)),
			"struct {}":           failure(opengl.NewBuffer[struct{}](r.dev, name)),
			"string":              failure(opengl.NewBuffer[string](r.dev, name)),
		} {
			r.refused(err, lockstep.ErrArgument, phrase)
		}
		r.noGLError()
	})
}

func TestNil(t *testing.T) {
	r := newRig(t, glcontext.Desktop, "cpu")
	var noContext context.Context
	b, _ := r.buffer(1)
	x := must(lockstep.Alloc[uint32](r.s, 1))
	texture := must(opengl.NewTexture(r.dev, glcontext.Texture2D, r.gl.NewTexture(glcontext.RGBA8, 1, 1, nil), 0))
	errs := []error{
		failure(b.Acquire(nil, opengl.ReadOnly)), b.Release(noContext, r.s), b.Release(t.Context(), nil), failure(opengl.NewTexture(nil, 0, 0, 0)),
		texture.Read(nil, x), texture.Read(r.s, nil), texture.Read(r.s, (*lockstep.Buffer[byte])(nil)), texture.Write(noContext, r.s, x),
	}
	for _, b := range []*opengl.Buffer[byte]{nil, {}} {
		errs = append(errs, failure(b.Acquire(r.s, opengl.ReadOnly)), b.Release(t.Context(), r.s), b.Fallback())
		if b.Len() != 0 || b.Shared() || b.Close() != nil {
			t.Error("no buffer has a length, is shared, or fails to close")
		}
	}
	for _, texture := range []*opengl.Texture{nil, {}} {
		errs = append(errs, texture.Read(r.s, x), texture.Write(t.Context(), r.s, x), texture.Fallback())
		if width, _, _ := texture.Size(); width != 0 || texture.Shared() || texture.Close() != nil {
			t.Error("no texture has a size, is shared, or fails to close")
		}
	}
	for _, err := range errs {
		r.refused(err, lockstep.ErrArgument, "is nil")
	}
}

func TestClosingInAnyOrder(t *testing.T) {
	for _, device := range []string{"cpu", likeCUDA} {
		for _, order := range []string{"bdc", "bcd", "dbc", "dcb", "cbd", "cdb"} { // the buffer, the device and the context
			t.Run(device+"/"+order, func(t *testing.T) {
				r := newRig(t, glcontext.Desktop, device)
				b, _ := r.buffer(1)
				x := must(b.Acquire(r.s, opengl.ReadWrite))
				r.ok(r.launch(r.s, "churn", 1, x, 1_000_000))
				closing := lockstep.ErrArgument // as it is acquired
				for _, what := range order {
					switch what {
					case 'b':
						r.refused(b.Close(), closing, "")
					case 'd':
						r.ok(r.dev.Close())
					case 'c':
						r.gl.Close()
						closing = opengl.ErrNotCurrent
					}
					if err := b.Release(t.Context(), r.s); !errors.Is(err, lockstep.ErrClosed) && !errors.Is(err, opengl.ErrNotCurrent) {
						t.Errorf("after closing %c a release gives %v", what, err)
					}
				}
				r.refused(lockstep.Fill(r.s, x, 0), lockstep.ErrClosed, "")
			})
		}
	}
}

func TestAutoPrefersTheDeviceOfTheContext(t *testing.T) {
	t.Setenv("LOCKSTEP_DEVICE", "")
	r := newRig(t, glcontext.Desktop, likeCUDA)
	if first, got := must(opengl.Devices())[0].ID, gltest.Open(t, "auto").Info().ID; got != first || got == "cpu" {
		t.Errorf("auto is %s, and %s drives the context", got, first)
	}
	t.Setenv("LOCKSTEP_DEVICE", "cpu")
	shared, name := r.buffer(1)
	copied := must(opengl.NewBuffer[uint32](gltest.Open(t, "auto"), name))
	if r.refused(copied.Fallback(), lockstep.ErrUnsupported, "cpu"); copied.Shared() || !shared.Shared() {
		t.Error("want only the device of the context to share")
	}
}
