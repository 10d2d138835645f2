package program

import (
	"container/list"
	"context"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/registry"
)

// MaxSpecialised is how many builds with definitions a device keeps, of all its
// registered programs together. Those used longest ago make room.
const MaxSpecialised = 256

// registered holds a device's builds of the registered programs.
type registered struct {
	plain sync.Map // *registry.Program to *future[*Program], with no definitions

	// direct holds, by a launcher's number, its kernel with no type arguments and no
	// definitions. It is replaced under mu when it grows.
	direct atomic.Pointer[[]atomic.Pointer[launch.Kernel]]

	mu          sync.Mutex
	specialised map[*registry.Program]map[string]*list.Element // by appendKey
	recent      list.List                                      // of *specialisation, the last used first
}

type specialisation struct {
	of      *registry.Program
	key     string
	program *future[*Program]
}

// Shared returns the device's build of a registered program with some definitions,
// which it may reorder. Finding one that it has takes no allocation.
func (d *Device) Shared(ctx context.Context, p *registry.Program, defs []recipe.Definition) (*Program, error) {
	if err := d.gate.Err(); err != nil {
		return nil, err
	}
	if len(defs) == 0 {
		if f, ok := d.plain.Load(p); ok {
			return f.(*future[*Program]).wait(ctx)
		}
	}
	f, err := d.find(p, defs)
	if err != nil {
		return nil, err
	}
	return f.wait(ctx)
}

// find returns the future of a build, which it starts if there is none.
func (d *Device) find(p *registry.Program, defs []recipe.Definition) (*future[*Program], error) {
	var room [256]byte
	key := appendKey(room[:0], defs)
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.specialised[p][string(key)]; e != nil {
		d.recent.MoveToFront(e)
		return e.Value.(*specialisation).program, nil
	}
	if f, ok := d.plain.Load(p); ok && len(defs) == 0 {
		return f.(*future[*Program]), nil
	}

	program := &Program{dev: d, recipe: recipe.Registered(p), shared: true}
	program.recipe.SetDefaults(d.defaults)
	for _, def := range defs {
		if err := program.recipe.Own.Define(def); err != nil {
			return nil, err
		}
	}
	f := start(d.gate, func() (*Program, error) {
		if _, err := program.describe(); err != nil {
			return nil, err
		}
		return program, nil
	})
	if len(defs) == 0 {
		d.plain.Store(p, f)
	} else {
		d.keep(&specialisation{p, string(key), f})
	}
	return f, nil
}

// keep adds s. The code of one that makes room is freed once nobody has its kernels.
func (r *registered) keep(s *specialisation) {
	if r.specialised == nil {
		r.specialised = map[*registry.Program]map[string]*list.Element{}
	}
	if r.specialised[s.of] == nil {
		r.specialised[s.of] = map[string]*list.Element{}
	}
	r.specialised[s.of][s.key] = r.recent.PushFront(s)
	if r.recent.Len() > MaxSpecialised {
		oldest := r.recent.Remove(r.recent.Back()).(*specialisation)
		delete(r.specialised[oldest.of], oldest.key)
	}
}

// appendKey sorts defs, and spells those in force.
func appendKey(key []byte, defs []recipe.Definition) []byte {
	slices.SortStableFunc(defs, func(a, b recipe.Definition) int { return strings.Compare(a.Name, b.Name) })
	for i, d := range defs {
		if i+1 < len(defs) && defs[i+1].Name == d.Name {
			continue
		}
		for _, n := range [...]uint64{uint64(len(d.Name)), uint64(len(d.Value.Text)), uint64(d.Value.Kind), d.Value.Bits} {
			key = binary.AppendUvarint(key, n)
		}
		key = append(append(key, d.Name...), d.Value.Text...)
	}
	return key
}

// A Launcher names a kernel of a registered program.
type Launcher struct {
	Program   *registry.Program
	Kernel    string
	Instances []Instance

	number int // among all launchers
}

var launchers atomic.Int64

// NewLauncher returns a launcher for a kernel of p.
func NewLauncher(p *registry.Program, kernel string, instances []Instance) Launcher {
	return Launcher{p, kernel, instances, int(launchers.Add(1)) - 1}
}

// An Instance is an instantiation that a generic kernel's directive declares.
type Instance struct {
	Name  string
	Types []reflect.Type
}

// A binding is a launcher's kernel for some type arguments.
type binding struct {
	types  []reflect.Type
	kernel *launch.Kernel
}

// Bind returns the kernel that l stands for with some type arguments and
// definitions, and compiles it at first use. It may reorder defs.
func (d *Device) Bind(ctx context.Context, l *Launcher, types []reflect.Type, defs []recipe.Definition) (*launch.Kernel, error) {
	if len(types)+len(defs) > 0 || l.number >= maxDirect {
		return d.bind(ctx, l, types, defs)
	}
	if direct := d.direct.Load(); direct != nil && l.number < len(*direct) {
		if k := (*direct)[l.number].Load(); k != nil {
			return k, nil
		}
	}
	k, err := d.bind(ctx, l, nil, nil)
	if err == nil {
		d.setDirect(l.number, k)
	}
	return k, err
}

// maxDirect bounds the table of a program that makes launchers without end.
const maxDirect = 1 << 16

// setDirect forgets the other kernels when it needs more room. They come again.
func (r *registered) setDirect(number int, k *launch.Kernel) {
	r.mu.Lock()
	defer r.mu.Unlock()
	direct := r.direct.Load()
	if direct == nil || number >= len(*direct) {
		direct = new(make([]atomic.Pointer[launch.Kernel], min(2*launchers.Load(), maxDirect)))
		r.direct.Store(direct)
	}
	(*direct)[number].Store(k)
}

func (d *Device) bind(ctx context.Context, l *Launcher, types []reflect.Type, defs []recipe.Definition) (*launch.Kernel, error) {
	p, err := d.Shared(ctx, l.Program, defs)
	if err != nil {
		return nil, err
	}
	found, _ := p.bindings.Load(l)
	bindings, _ := found.([]binding)
	for i := range bindings {
		if slices.Equal(bindings[i].types, types) {
			return bindings[i].kernel, nil
		}
	}
	name, err := l.instance(types)
	if err != nil {
		return nil, err
	}
	k, err := p.find(ctx, name)
	if err == nil { // Two first launches may race here. The loser only comes this way again.
		p.bindings.Store(l, append(slices.Clip(bindings), binding{slices.Clone(types), k.Kernel}))
	}
	return k.Kernel, err
}

// instance returns the kernel's name with its type arguments.
func (l *Launcher) instance(types []reflect.Type) (string, error) {
	if len(types) == 0 {
		return l.Kernel, nil
	}
	for _, in := range l.Instances {
		if slices.Equal(in.Types, types) {
			return in.Name, nil
		}
	}
	names := make([]string, len(types))
	for i, t := range types {
		if !launch.IsNumber(t) {
			return "", errs.Invalid("type argument %s is no number, so the kernel's directive must declare it with types=", t)
		}
		names[i] = t.Kind().String()
	}
	return l.Kernel + "[" + strings.Join(names, ",") + "]", nil
}
