package lockstep

import (
	"reflect"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/registry"
)

// A Launcher launches one kernel of a registered program on whichever device it
// is given, and builds it there at first use. Only generated code needs it.
type Launcher struct{ launcher program.Launcher }

// An Instance is an instantiation that a generic kernel's directive declares.
type Instance struct {
	Name  string // such as "halve[Pixel]"
	Types []reflect.Type
}

// NewLauncher returns a launcher for a kernel of p.
func NewLauncher(p *registry.Program, kernel string, instances ...Instance) *Launcher {
	var declared []program.Instance
	for _, in := range instances {
		declared = append(declared, program.Instance(in))
	}
	return &Launcher{program.NewLauncher(p, kernel, declared)}
}

// Launch queues a run of the kernel with the given constants, and uses up c.
func (l *Launcher) Launch(s *Stream, shape Shape, c *Call, defs ...Definition) error {
	if l == nil || l.launcher.Program == nil || c == nil {
		return errs.Nil("launcher, its program or the call")
	}
	name, err := l.launcher.Kernel, s.valid()
	if err == nil {
		var k *launch.Kernel
		if len(defs) > 0 {
			c.defs = appendDefinitions(c.defs, defs)
		}
		if k, err = s.dev.programs.Bind(s.handle.Context, &l.launcher, c.types, c.defs); err == nil {
			name, err = k.Name(), s.launch(k, &shape.shape, &c.call)
		}
	}
	c.recycle()
	if err != nil {
		return launching(name, err)
	}
	return nil
}
