package lockstep

import (
	"reflect"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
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
	defer c.recycle()
	if err := s.valid(); err != nil {
		return launching(l.launcher.Kernel, err)
	}
	c.defs = appendDefinitions(c.defs, defs)
	k, err := s.dev.programs.Bind(s.handle.Context, &l.launcher, c.types, c.defs)
	if err != nil {
		return launching(l.launcher.Kernel, err)
	}
	if err := s.launch(k, &shape.shape, &c.call); err != nil {
		return launching(k.Name(), err)
	}
	return nil
}
