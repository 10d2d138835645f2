package opengl_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
	"github.com/lockstep-go/lockstep/opengl"
	"github.com/lockstep-go/lockstep/registry"
)

const kernels = `package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func add(t kernel.Thread, x []uint32, n uint32) { x[t.X()] += n }

// pick faults where an element is no index.
//
//lockstep:kernel
func pick(t kernel.Thread, x []uint32) { x[t.X()] = x[x[t.X()]] }

// churn takes a time that grows with rounds.
//
//lockstep:kernel
func churn(t kernel.Thread, x []uint32, rounds int) {
	v := x[0]
	for range rounds {
		v = v*1664525 + 1013904223
	}
	x[0] = v
}
`

// A sharingBackend is the CPU, passed off as a GPU that shares with OpenGL. It stands
// for the drivers in tests that need Go kernels. Like them it hands out memory that is
// good only until the release.
type sharingBackend struct {
	backend.Backend
	ordered bool
}

func (b sharingBackend) Devices() ([]backend.DeviceInfo, error) {
	infos, err := b.Backend.Devices()
	info := infos[0]
	info.ID = ""
	return []backend.DeviceInfo{info}, err
}

func (sharingBackend) DrivesGL(int, backend.GLContext) bool { return true }

func (b sharingBackend) Open(index int, opts backend.Options) (backend.Device, error) {
	d, err := b.Backend.Open(index, opts)
	return sharingDevice{d, b.ordered}, err
}

type sharingDevice struct {
	backend.Device
	ordered bool
}

func (d sharingDevice) Traits() backend.Traits { return d.Device.(backend.Describer).Traits() }

func (d sharingDevice) ShareGL(_ backend.GLContext, name uint32, _ int) (backend.GLBuffer, error) {
	c, err := gl.Current()
	if err != nil {
		return nil, err
	}
	b, err := c.Buffer(name)
	return &sharedBuffer{sharingDevice: d, buffer: b}, err
}

type sharedBuffer struct {
	sharingDevice
	buffer gl.Buffer
	mem    []byte
}

func (b *sharedBuffer) Ordered() bool { return b.ordered }
func (b *sharedBuffer) Close() error  { return nil }

func (b *sharedBuffer) Acquire(backend.Stream) (backend.Buffer, error) {
	b.mem = make([]byte, b.buffer.Size, b.buffer.Size+16)
	return b.Device.(backend.HostDevice).Wrap(b.mem), b.buffer.Read(b.mem)
}

func (b *sharedBuffer) Release(s backend.Stream) error {
	e, err := s.Record()
	if err != nil {
		return err
	}
	if err = errors.Join(e.Wait(), e.Close()); err == nil && b.buffer.Check() == nil {
		err = b.buffer.Write(b.mem)
	}
	return err
}

// A rig is a device that is open on a current context.
type rig struct {
	*testing.T
	gl      *glcontext.Headless
	dev     *lockstep.Device
	s       *lockstep.Stream
	program *lockstep.Program
}

// The names of the devices that share.
const (
	likeCUDA   = "ordered"
	likeOpenCL = "unordered"
)

func newRig(t *testing.T, api glcontext.API, device string) *rig {
	if cpu, _ := registry.Backend("cpu"); device == likeCUDA || device == likeOpenCL {
		gltest.Register(t, device, sharingBackend{cpu, device == likeCUDA})
	}
	r := &rig{T: t, gl: gltest.Headless(t, api)}
	r.dev = gltest.Open(t, device, lockstep.CacheDir(""))
	r.s = r.dev.Stream()
	return r
}

// each runs test in a desktop context on the machine's devices, and on both kinds that share.
func each(t *testing.T, test func(*rig)) {
	names := []string{likeCUDA, likeOpenCL}
	for _, dev := range devicetest.Checked(t) {
		names = append(names, dev.Info().ID)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(newRig(t, glcontext.Desktop, name)) })
	}
}

// eachAPI runs test on a device that copies and one that shares, in OpenGL and in OpenGL ES.
func eachAPI(t *testing.T, test func(r *rig, es bool)) {
	for name, api := range map[string]glcontext.API{"desktop": glcontext.Desktop, "ES": glcontext.ES} {
		for _, device := range []string{"cpu", likeCUDA} {
			t.Run(name+"/"+device, func(t *testing.T) { test(newRig(t, api, device), api == glcontext.ES) })
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func (r *rig) ok(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refused(err, kind error, phrase string) {
	r.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		r.Errorf("got %v, want %q with %q", err, kind, phrase)
	}
}

func (r *rig) launch(s *lockstep.Stream, kernel string, threads int, args ...any) error {
	if r.program == nil {
		r.program = must(r.dev.Build(r.Context(), lockstep.GoSource("k.go", kernels)))
	}
	return must(r.program.Kernel(kernel)).Launch(s, lockstep.Grid(threads), args...)
}

func words(values ...uint32) []byte { return must(binary.Append(nil, binary.LittleEndian, values)) }

// buffer returns a new buffer object, and its name.
func (r *rig) buffer(values ...uint32) (*opengl.Buffer[uint32], uint32) {
	name := r.gl.NewBuffer(words(values...))
	return must(opengl.NewBuffer[uint32](r.dev, name)), name
}

// holds checks what OpenGL has in a buffer object.
func (r *rig) holds(name uint32, want ...uint32) {
	r.Helper()
	if got := r.gl.BufferBytes(name, 4*len(want)); !slices.Equal(got, words(want...)) {
		r.Errorf("OpenGL has the bytes %v, want the words %v", got, want)
	}
}

func (r *rig) noGLError() {
	r.Helper()
	if code := r.gl.GetError(); code != 0 {
		r.Errorf("OpenGL has the error %#x", code)
	}
}
