package runtimetest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
)

// A Driver is a [backend.Device] whose kernels are Go functions. Work runs as it is
// queued, unless its stream is paused or waits for one that is. The zero value is ready.
type Driver struct {
	backend.Device // for the methods that no test calls

	Depth  int                        // see [backend.Traits]
	Builds atomic.Int32               // from text
	Reject func(backend.Source) error // if set, it may refuse a build
	Waits  atomic.Int32               // for events, that are under way

	mu      sync.Mutex
	streams []*Stream
	lost    bool
	open    atomic.Int32
}

// Open returns how many of the driver's objects are open.
func (d *Driver) Open() int { return int(d.open.Load()) }

// Traits makes d a [backend.Describer].
func (d *Driver) Traits() backend.Traits { return backend.Traits{QueueDepth: d.Depth} }

// Lose makes all waits fail from now on.
func (d *Driver) Lose() {
	d.update(func() { d.lost = true })
}

// ResumeAll resumes every stream.
func (d *Driver) ResumeAll() {
	d.update(func() {
		for _, s := range d.streams {
			s.paused = false
		}
	})
}

// update makes a change, and then runs all the work that can.
func (d *Driver) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	for ran := true; ran; {
		ran = false
		for _, s := range d.streams {
			for ; !s.paused && len(s.work) > 0 && s.work[0](); s.work = s.work[1:] {
				ran = true
			}
		}
	}
}

type object struct {
	dev    *Driver
	closed atomic.Bool
}

func (o *object) init(d *Driver) {
	o.dev = d
	d.open.Add(1)
}

func (o *object) Close() error {
	if o.closed.Swap(true) {
		panic("closed twice")
	}
	o.dev.open.Add(-1)
	return nil
}

type buffer struct {
	object
	data []byte
}

func (*buffer) Handle() uintptr { return 1 }

func (b *buffer) Bytes() []byte {
	if b.closed.Load() {
		panic("memory is used after it was freed")
	}
	return b.data
}

func bytesOf(b backend.Buffer) []byte { return b.(*buffer).Bytes() }

func (d *Driver) newBuffer(size int) *buffer {
	b := &buffer{data: bytes.Repeat([]byte{0xa5}, size)}
	b.init(d)
	return b
}

// Alloc returns memory that is not zero. Tests can address it.
func (d *Driver) Alloc(size int) (backend.Buffer, error) { return d.newBuffer(size), nil }

// AllocHost is like Alloc.
func (d *Driver) AllocHost(size int) (backend.HostBuffer, error) { return d.newBuffer(size), nil }

// A Kernel is called for each launch.
type Kernel struct {
	About backend.KernelInfo
	Run   func(*backend.Launch)
}

// Info returns k.About.
func (k *Kernel) Info() backend.KernelInfo { return k.About }

// Fault fills in the fault record of a Go kernel's launch.
func Fault(l *backend.Launch) {
	le, n := binary.LittleEndian, len(l.Args)
	number := le.Uint32(l.Args[n-1].Value[backend.BlockLaunch:])
	record := bytesOf(l.Args[n-2].Buffer)[(number-1)*backend.FaultSize:]
	le.PutUint32(record[backend.FaultLaunch:], number)
	le.PutUint64(record[backend.FaultKey:], ^uint64(0))
	le.PutUint64(record[backend.FaultWidth:], 1)
	le.PutUint64(record[backend.FaultHeight:], 1)
}

// A Program has one kernel, under any name.
type Program struct {
	object
	Only *Kernel
	text string
}

// Compiler returns no version.
func (*Driver) Compiler(backend.Language) string { return "" }

// Build returns a program whose binary is its text, and whose kernel the last word of that names.
func (d *Driver) Build(_ context.Context, src backend.Source) (backend.Program, error) {
	if d.Reject != nil {
		if err := d.Reject(src); err != nil {
			return nil, err
		}
	}
	if src.Binary == nil {
		d.Builds.Add(1)
	} else if string(src.Binary) != src.Text {
		return nil, errors.New("the binary of other source")
	}
	p := &Program{Only: new(Kernel), text: src.Text}
	p.init(d)
	return p, nil
}

// Kernels returns the kernel's name.
func (p *Program) Kernels() ([]string, error) {
	words := strings.Fields(p.text)
	return words[len(words)-1:], nil
}

// Kernel returns p.Only.
func (p *Program) Kernel(string) (backend.Kernel, error) { return p.Only, nil }

// Binary returns the program's text.
func (p *Program) Binary() ([]byte, error) { return []byte(p.text), nil }
