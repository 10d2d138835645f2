package cuda

import (
	"errors"
	"fmt"
	"slices"
	"structs"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A graph is a chain of nodes. It keeps their parameters itself, and gives the driver
// those that have changed when it is next run.
type graph struct {
	d       *device
	steps   []step
	changed []int

	template, exec uintptr // a CUgraph and its CUgraphExec, or zero
}

// A step is the nodes for some calls.
type step struct {
	nodes []node
	built []builtNode // what the driver has for it
}

type builtNode struct {
	handle uintptr
	kind   nodeKind
}

func (d *device) NewGraph(steps int) (backend.Graph, error) {
	if !d.cu.graphInstantiate.Exists() {
		return nil, fmt.Errorf("%w: graphs need CUDA 11.4", backend.ErrUnsupported)
	}
	return &graph{d: d, steps: make([]step, steps)}, nil
}

func (g *graph) Step(i int) backend.Commands {
	g.steps[i].nodes, g.changed = nil, append(g.changed, i)
	return &g.steps[i]
}

func (g *graph) Run(s backend.Stream) error {
	if g.exec == 0 || !g.update() {
		if err := errors.Join(g.Close(), g.build()); errors.Is(err, backend.ErrDeviceLost) {
			return err
		} else if err != nil {
			return errors.Join(fmt.Errorf("%w: %w", backend.ErrUnsupported, err), g.Close())
		}
	}
	g.changed = g.changed[:0]
	return g.d.call(&g.d.cu.graphLaunch, g.exec, s.Handle())
}

// update changes nodes in place, and reports whether the driver took all the changes.
func (g *graph) update() bool {
	for _, i := range g.changed {
		s := &g.steps[i]
		if !slices.EqualFunc(s.nodes, s.built, func(n node, b builtNode) bool { return n.kind == b.kind }) {
			return false
		}
		for j, n := range s.nodes {
			if _, set := g.d.cu.functions(n.kind); g.d.call(set, g.exec, s.built[j].handle, uintptr(n.params), g.d.context) != nil {
				return false
			}
		}
	}
	return true
}

func (g *graph) build() error {
	d := g.d
	if err := d.call(&d.cu.graphCreate, uintptr(unsafe.Pointer(&g.template)), 0); err != nil {
		return err
	}
	var last builtNode
	for i := range g.steps {
		s := &g.steps[i]
		s.built = s.built[:0]
		for _, n := range s.nodes {
			var err error
			if last, err = g.add(n, last); err != nil {
				return err
			}
			s.built = append(s.built, last)
		}
	}
	return d.call(&d.cu.graphInstantiate, uintptr(unsafe.Pointer(&g.exec)), g.template, 0)
}

// edgeData is a CUgraphEdgeData.
type edgeData struct {
	_                 structs.HostLayout
	fromPort, _, kind byte
	_                 [5]byte
}

// add adds n after the last node, whose handle is zero if there is none.
func (g *graph) add(n node, last builtNode) (builtNode, error) {
	d, next := g.d, builtNode{kind: n.kind}
	early := n.kind == dependentKernelNode && (last.kind == goKernelNode || last.kind == dependentKernelNode)
	var dependencies uintptr
	if last.handle != 0 && !early {
		dependencies = 1
	}
	add, _ := d.cu.functions(n.kind)
	err := d.call(add, uintptr(unsafe.Pointer(&next.handle)), g.template,
		uintptr(unsafe.Pointer(&last.handle)), dependencies, uintptr(n.params), d.context)
	if err == nil && early {
		err = d.call(&d.cu.graphAddEdges, g.template, uintptr(unsafe.Pointer(&last.handle)), uintptr(unsafe.Pointer(&next.handle)),
			uintptr(unsafe.Pointer(&edgeData{fromPort: portProgrammatic, kind: edgeProgrammatic})), 1)
	}
	return next, err
}

// Close leaves it to the driver to finish the runs that are queued.
func (g *graph) Close() (err error) {
	if g.exec != 0 {
		err = g.d.release(&g.d.cu.graphExecDestroy, g.exec)
	}
	if g.template != 0 {
		err = errors.Join(err, g.d.release(&g.d.cu.graphDestroy, g.template))
	}
	g.exec, g.template = 0, 0
	return err
}
