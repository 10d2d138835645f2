// Package launch turns a kernel, a shape and arguments into a command for a queue.
// It checks their types, chooses the groups and the entry point, and lays the
// arguments out as [backend.Convention] says.
//
// Of this module, it imports backend, sources, the compiler for its entry points and
// guards, and the runtime's errs, timeline, memory, ordering, poison, profile, report, reuse, queue and transfer.
package launch

import (
	"encoding/binary"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/reuse"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// A Device is what the kernels of one open device share.
type Device struct {
	Info   backend.DeviceInfo
	Queues *queue.Device
	Log    *slog.Logger
	Output io.Writer // for what kernels print

	printing sync.Mutex
}

// Code is what the driver has built for some kernels, and frees together.
type Code struct {
	Name  string // of the Lockstep program that it is a part of
	Usage timeline.Usage

	// These are zero if its entry points are built on demand.
	Program  backend.Program
	Language backend.Language
}

// A Kernel is a kernel of some [Code], ready to launch.
type Kernel struct {
	dev     *Device
	name    string
	code    *Code
	info    backend.KernelInfo // of the general code, or the device's limit if that is built on demand
	general entryPoint

	// These are zero for a native kernel.
	sig      *backend.Signature
	tables   sources.Tables
	variants []entryPoint // the fastest first
	build    Builder      // nil unless entry points are built on demand
	slowed   atomic.Bool  // a launch that none of them took has been logged

	accepted atomic.Pointer[[]argType] // the last types that passed checkTypes
}

// NativeKernel returns the hand-written kernel of c that has a name.
func (d *Device) NativeKernel(c *Code, name string) (*Kernel, error) {
	b, err := c.Lookup(c.Program, c.Language, name, name)
	if err != nil {
		return nil, err
	}
	k := &Kernel{dev: d, name: name, code: c, info: b.info}
	k.setBuilt(&k.general, b)
	return k, nil
}

// GoKernel returns the Go kernel whose entry points c has, the general code first.
func (d *Device) GoKernel(c *Code, entries []compiler.Entry) (*Kernel, error) {
	k := d.LazyKernel(c, entries, nil)
	for i, e := range entries {
		b, err := c.Lookup(c.Program, c.Language, k.name, e.Signature.Symbol)
		if err != nil {
			return nil, err
		}
		if k.setBuilt(k.entryPoint(i), b); i == 0 {
			k.info = b.info
		}
	}
	return k, nil
}

// LazyKernel returns a Go kernel that asks for each of its entry points when a launch
// first runs it.
func (d *Device) LazyKernel(c *Code, entries []compiler.Entry, build Builder) *Kernel {
	k := &Kernel{
		dev: d, name: entries[0].Signature.Name, code: c, info: backend.KernelInfo{MaxGroupSize: d.Info.MaxGroupSize},
		variants: make([]entryPoint, len(entries)-1), build: build,
	}
	for i, e := range entries {
		k.entryPoint(i).Entry, k.entryPoint(i).index = e, i
	}
	// The signature is a copy, since queued work that points to it must not keep k alive.
	k.sig = new(entries[0].Signature)
	k.tables = sources.LookupTables(k.sig.Tables)
	return k
}

// Name returns the kernel's name, with any type arguments.
func (k *Kernel) Name() string { return k.name }

// Signature describes the kernel to users.
func (k *Kernel) Signature() backend.Signature {
	if k.sig == nil {
		return k.nativeSignature()
	}
	return PublicSignature(k.sig)
}

// PublicSignature returns a copy of sig without the parameter that users do not pass.
func PublicSignature(sig *backend.Signature) backend.Signature {
	public := *sig
	public.Params = slices.Clone(userParams(sig))
	public.Sites = slices.Clone(sig.Sites)
	public.Prints = slices.Clone(sig.Prints)
	public.Tables = slices.Clone(sig.Tables)
	return public
}

func userParams(sig *backend.Signature) []backend.Param {
	return sig.Params[:len(sig.Params)-min(len(sig.Prints), 1)]
}

// Launch queues a run of k with the arguments in c.
func (k *Kernel) Launch(h *queue.Handle, shape *Shape, c *Call) error {
	var p geometry
	if err := k.arrange(&p, shape, k.info.MaxGroupSize); err != nil {
		return err
	}
	if err := k.checkTypes(c.args); err != nil {
		return err
	}
	if user := h.Queue.Device(); user != k.dev.Queues {
		return errs.OtherDevice("kernel", k.dev.Info.ID, user.ID)
	}
	if k.sig != nil && len(k.sig.Prints) > 0 {
		return k.launchPrinting(*h, shape, &p, c)
	}
	err := k.prepare(h, shape, &p, c)
	if err == nil {
		err = h.Submit(&c.command)
	}
	runtime.KeepAlive(k) // its code may be freed with it
	return err
}

// prepare makes c.command from arguments of the right types.
func (k *Kernel) prepare(h *queue.Handle, shape *Shape, p *geometry, c *Call) (err error) {
	if err := k.Ready(); err != nil {
		return err
	}
	l := &c.launch
	if k.sig == nil {
		err = k.prepareNative(c, p)
	} else if err = k.layOut(c, shape); err == nil && !p.empty() {
		err = k.dispatch(h.Context, c, shape, p)
	}
	if err != nil {
		return err
	}
	if h.Queue.FindsRaces() {
		c.addFootprints()
	}
	l.Groups = p.groups
	l.Group = p.group
	l.Dims = max(shape.grid.dims, dimsOf(&p.group))
	if c.command.Name, c.command.Work = k.name, l; p.empty() {
		c.command.Work = nil
	}
	return nil
}

// Ready checks that the kernel's code is open, and that its tables have not changed.
func (k *Kernel) Ready() error {
	if k.code.Usage.Closed() {
		return k.dev.closed("program")
	}
	if len(k.tables) == 0 {
		return nil
	}
	if err := k.tables.Check(); err != nil {
		return errs.Invalid("%v", err)
	}
	return nil
}

// closed returns the error for an object that is closed, perhaps with its device.
func (d *Device) closed(what string) error {
	if err := d.Queues.Timelines.Gate.Err(); err != nil {
		return err
	}
	return errs.Closed(what)
}

// layOut fills in the argument block of a Go kernel, and gives the command an access for each buffer.
func (k *Kernel) layOut(c *Call, shape *Shape) error {
	le := binary.LittleEndian
	block := reuse.Resize(&c.block, k.sig.BlockSize)
	clear(block)
	sizes, grid := &shape.grid.size, block[backend.BlockGrid:][:3*8]
	le.PutUint64(grid, uint64(sizes[0]))
	le.PutUint64(grid[8:], uint64(sizes[1]))
	le.PutUint64(grid[16:], uint64(sizes[2]))
	given, params := c.args, k.sig.Params[:len(c.args)]
	for i := range given {
		a, param := &given[i], &params[i]
		at := param.Offset
		if a.buffer {
			if a.view == nil {
				return noBuffer(param.Position, param.Name, a.rank)
			}
			place := (*[backend.BufferSize]byte)(block[at:])
			le.PutUint64(place[:], uint64(a.view.Offset()))
			le.PutUint64(place[8:], uint64(quotient(a.view.Size(), param.Size)))
			c.access(a.view, param.Position, param.Name, modeOf(param))
			at += backend.BufferSize
		}
		if a.from < a.to {
			copy(block[at:], c.values[a.from:a.to])
		}
	}
	return nil
}
