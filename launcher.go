package lockstep

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/registry"
)

// A Launcher launches one kernel of a registered program on whichever device it
// is given, and builds it there at first use. Only generated code needs it.
type Launcher struct {
	index     int // among all launchers
	program   *registry.Program
	kernel    string
	instances []Instance
}

// An Instance is an instantiation that a generic kernel's directive declares.
type Instance struct {
	Name  string // such as "halve[Pixel]"
	Types []reflect.Type
}

// NewLauncher returns a launcher for a kernel of p.
func NewLauncher(p *registry.Program, kernel string, instances ...Instance) *Launcher {
	return &Launcher{int(launchers.Add(1)) - 1, p, kernel, instances}
}

var launchers atomic.Int32

// A binding is the kernel that a device built for one way to call a launcher.
type binding struct {
	types  []reflect.Type
	defs   []Definition
	kernel *Kernel
}

// Launch queues a run of the kernel with the given constants, and uses up c.
func (l *Launcher) Launch(s *Stream, shape Shape, c *Call, defs ...Definition) error {
	defer c.recycle()
	k, err := l.bind(s.Device(), c.types, defs)
	if err != nil {
		return fmt.Errorf("launching %s: %w", l.kernel, err)
	}
	return k.launch(s, &shape, c)
}

func (l *Launcher) bind(d *Device, types []reflect.Type, defs []Definition) (*Kernel, error) {
	if d == nil {
		return nil, invalid("the stream is nil")
	}
	if all := *d.bindings.Load(); l.index < len(all) {
		for i := range all[l.index] {
			if b := &all[l.index][i]; slices.Equal(b.types, types) && slices.Equal(b.defs, defs) {
				return b.kernel, nil
			}
		}
	}

	// The caller's slice must not be kept, or every launch would allocate it.
	b := binding{types: slices.Clone(types), defs: append([]Definition(nil), defs...)}
	name, err := l.instance(types)
	if err != nil {
		return nil, err
	}
	p, err := d.sharedProgram(context.Background(), l.program, b.defs)
	if err != nil {
		return nil, err
	}
	if b.kernel, err = p.Kernel(name); err != nil {
		return nil, err
	}
	// Two first launches may race here. The loser only comes this way again.
	all := make([][]binding, launchers.Load())
	copy(all, *d.bindings.Load())
	all[l.index] = append(slices.Clip(all[l.index]), b)
	d.bindings.Store(&all)
	return b.kernel, nil
}

// instance returns the kernel's name with its type arguments.
func (l *Launcher) instance(types []reflect.Type) (string, error) {
	if len(types) == 0 {
		return l.kernel, nil
	}
	for _, in := range l.instances {
		if slices.Equal(in.Types, types) {
			return in.Name, nil
		}
	}
	names := make([]string, len(types))
	for i, t := range types {
		if !isNumber(t) {
			return "", invalid("type argument %s is no number, so the kernel's directive must declare it with types=", t)
		}
		names[i] = t.Kind().String()
	}
	return l.kernel + "[" + strings.Join(names, ",") + "]", nil
}
