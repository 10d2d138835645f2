package lockstep

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
)

// A Signature describes a kernel and its parameters.
type Signature = backend.Signature

// A Kernel is an entry point of a [Program], ready to launch.
type Kernel struct {
	dev    *Device
	name   string
	id     uint32
	code   *code
	driver backend.Kernel
	info   backend.KernelInfo
	sig    *backend.Signature // nil for a native kernel

	variants []variant   // the fastest first
	slowed   atomic.Bool // a launch that none of them took has been logged

	accepted atomic.Pointer[[]argType] // the last types that passed checkTypes
}

// Name returns the kernel's name, with any type arguments.
func (k *Kernel) Name() string { return k.name }

// Signature describes the kernel. For a native kernel it holds the name, and as
// much about the parameters as the driver tells.
func (k *Kernel) Signature() Signature {
	if k.sig == nil {
		return k.nativeSignature()
	}
	return publicSignature(k.sig)
}

// publicSignature returns a copy of sig without the parameter that users do not pass.
func publicSignature(sig *backend.Signature) Signature {
	public := *sig
	public.Params = slices.Clone(userParams(sig))
	public.Sites = slices.Clone(sig.Sites)
	public.Prints = slices.Clone(sig.Prints)
	return public
}

func userParams(sig *backend.Signature) []backend.Param {
	return sig.Params[:len(sig.Params)-min(len(sig.Prints), 1)]
}

// Launch queues a run of the kernel, with an argument for each parameter after
// the thread: a *[Buffer] for a slice or pointer, otherwise a value. Types must
// have the same layout as the parameter's, whatever their names, and nothing is
// converted: pass float32(2), not 2, for a float32.
func (k *Kernel) Launch(s *Stream, shape Shape, args ...any) error {
	if k == nil || k.dev == nil {
		return invalid("the kernel is nil")
	}
	c := NewCall()
	defer c.recycle()
	for i, arg := range args {
		if err := c.add(arg); err != nil {
			return fmt.Errorf("launching %s: argument %d: %w", k.name, i+1, err)
		}
	}
	return k.launch(s, &shape, c)
}

func (k *Kernel) launch(s *Stream, shape *Shape, c *Call) error {
	p := new(plan)
	err := k.plan(p, shape)
	if err == nil {
		err = k.checkTypes(c.args)
	}
	switch {
	case err != nil:
	case k.sig == nil:
		err = k.launchNative(s, shape, p, c)
	case len(k.sig.Prints) > 0:
		err = k.launchPrinting(s, shape, p, c)
	default:
		if err = k.begin(s, 0); err == nil {
			err = k.launchGo(s, shape, p, c)
			s.mu.Unlock()
		}
	}
	if err != nil {
		return fmt.Errorf("launching %s: %w", k.name, err)
	}
	return nil
}

// checkTypes checks the arguments against the parameters. Nearly every launch
// has the same types as the one before, which takes a comparison of pointers.
func (k *Kernel) checkTypes(args []argument) error {
	same := func(t argType, a argument) bool { return t == a.argType }
	if last := k.accepted.Load(); last != nil && slices.EqualFunc(*last, args, same) {
		return nil
	}
	types := make([]argType, len(args))
	for i, a := range args {
		types[i] = a.argType
	}
	check := k.checkGoTypes
	if k.sig == nil {
		check = k.checkNativeTypes
	}
	if err := check(types); err != nil {
		return err
	}
	k.accepted.Store(&types)
	return nil
}

func (k *Kernel) checkGoTypes(types []argType) error {
	params := userParams(k.sig)
	if len(types) != len(params) {
		list := make([]string, len(params))
		for i, p := range params {
			list[i] = p.Name + " " + p.Type
		}
		return invalid("%d arguments for the %d parameters (%s)", len(types), len(params), strings.Join(list, ", "))
	}
	for i, t := range types {
		layout, err := layoutOf(t.typ)
		if p := params[i]; err == nil && (t == localType || t.buffer != p.Buffer || layout != p.Layout) {
			err = invalid("want %s, got %s", p.Type, t)
			if strings.TrimPrefix(p.Type, "[]") != p.Layout && layout != p.Layout {
				err = fmt.Errorf("%w (layout %s, not %s)", err, p.Layout, layout)
			}
		}
		if err != nil {
			return badArgument(i, params[i].Name, err)
		}
	}
	return nil
}

func badArgument(i int, name string, err error) error {
	if name == "" {
		return fmt.Errorf("argument %d: %w", i+1, err)
	}
	return fmt.Errorf("argument %d (%s): %w", i+1, name, err)
}

// begin begins a launch of k as [Stream.begin] does any operation.
func (k *Kernel) begin(s *Stream, pinned int) error {
	err := s.begin(context.Background(), pinned)
	switch {
	case err != nil:
		return err
	case k.dev != s.dev:
		err = s.dev.stranger("kernel", k.dev)
	case !k.code.usage.note(s):
		err = closed("program")
	default:
		return nil
	}
	s.mu.Unlock()
	return err
}

// launchGo lays the arguments out as [backend.Convention] says, and launches as
// many parts as the driver's limits call for. s.mu is held.
func (k *Kernel) launchGo(s *Stream, shape *Shape, p *plan, c *Call) error {
	le := binary.LittleEndian
	s.block = slices.Grow(s.block[:0], k.sig.BlockSize)[:k.sig.BlockSize]
	block, l := s.block, &s.launch
	clear(block)
	l.Args = l.Args[:0]
	for i := range c.args {
		a, param := &c.args[i], &k.sig.Params[i]
		if !a.buffer {
			copy(block[param.Offset:], c.values[a.from:a.to])
			continue
		}
		if err := a.view.use(s, access(param.Writes)); err != nil {
			return badArgument(i, param.Name, err)
		}
		pointer := backend.Arg{Buffer: a.view.buffer}
		if k.code.language == backend.PTX {
			pointer.Offset = a.view.offset
		}
		le.PutUint64(block[param.Offset:], uint64(a.view.offset))
		le.PutUint64(block[param.Offset+8:], uint64(a.view.size/param.Size))
		l.Args = append(l.Args, pointer)
	}
	if p.empty() {
		return nil
	}
	l.Args = append(l.Args, backend.Arg{Buffer: s.record}, backend.Arg{Value: block})
	s.launches = max(s.launches+1, 1)
	le.PutUint32(block[backend.BlockLaunch:], s.launches)
	le.PutUint32(block[backend.BlockKernel:], k.id)
	for axis, n := range &shape.grid.size {
		le.PutUint64(block[backend.BlockGrid+8*axis:], uint64(n))
	}
	s.suspect(k)
	driver := k.choose(s, shape, p, c)
	l.Group, l.Dims = p.group, max(shape.grid.dims, dimsOf(p.group))

	most := &k.dev.info.MaxGroups
	part := func(axis, first int) {
		l.Groups[axis] = min(p.groups[axis]-first, most[axis])
		le.PutUint64(block[backend.BlockFirstGroup+8*axis:], uint64(first))
	}
	for z := 0; z < p.groups[2]; z += l.Groups[2] {
		part(2, z)
		for y := 0; y < p.groups[1]; y += l.Groups[1] {
			part(1, y)
			for x := 0; x < p.groups[0]; x += l.Groups[0] {
				part(0, x)
				if err := s.driver.Launch(driver, l); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// launchPrinting launches k with a print buffer of its own, and sends for it.
func (k *Kernel) launchPrinting(s *Stream, shape *Shape, p *plan, c *Call) error {
	out, err := Alloc[uint64](s, printBytes/8)
	if err != nil {
		return err
	}
	defer out.Close()
	BufferArg(c, out)

	var host view
	if err := s.dev.pinned.allocate(&host, printBytes, nil); err != nil {
		return err
	}
	if err = k.begin(s, printBytes); err == nil {
		if err = k.launchGo(s, shape, p, c); err == nil {
			defer s.mu.Unlock()
			return s.fetch(host.allocation, out.v.buffer, func(text []byte) { k.dev.print(k.sig, text) })
		}
		s.mu.Unlock()
	}
	host.close()
	return err
}
