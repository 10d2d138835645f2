package cuda

import (
	"bytes"
	"encoding/binary"
	"slices"
	"structs"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A node is one piece of a graph's work.
type node struct {
	kind   nodeKind
	params unsafe.Pointer // to the struct of its kind
}

type nodeKind int

const (
	nativeKernelNode nodeKind = iota
	goKernelNode
	dependentKernelNode // a Go kernel that may start before the one ahead of it has finished
	memcpyNode
	memsetNode
)

// functions returns those that add a node of a kind to a graph, and that change one.
// The last argument of each is a context, which those for kernels ignore.
func (cu *api) functions(kind nodeKind) (add, set *function) {
	switch kind {
	case nativeKernelNode, goKernelNode, dependentKernelNode:
		return &cu.graphAddKernel, &cu.graphSetKernel
	case memcpyNode:
		return &cu.graphAddMemcpy, &cu.graphSetMemcpy
	default:
		return &cu.graphAddMemset, &cu.graphSetMemset
	}
}

// kernelParams is a CUDA_KERNEL_NODE_PARAMS_v1, and what that points to.
type kernelParams struct {
	_             structs.HostLayout
	function      uintptr
	groups, group [3]uint32
	shared        uint32
	params        *unsafe.Pointer
	_             uintptr // extra

	arguments scratch
}

// memcpyParams is a CUDA_MEMCPY3D.
type memcpyParams struct {
	_                    structs.HostLayout
	src, dst             memcpySide
	width, height, depth int
}

type memcpySide struct {
	_          structs.HostLayout
	_          [4]int // x, y, z and a level of detail
	memoryType uint32
	host       uintptr
	device     uintptr
	_          [2]uintptr // an array, and a reserved word
	pitch      int
	height     int
}

// memsetParams is a CUDA_MEMSET_NODE_PARAMS.
type memsetParams struct {
	_                  structs.HostLayout
	dst                uintptr
	pitch              int
	value, elementSize uint32
	width, height      int
}

func (s *step) Launch(k backend.Kernel, l *backend.Launch) error {
	own := backend.Launch{Args: slices.Clone(l.Args)}
	for i := range own.Args {
		own.Args[i].Value = bytes.Clone(own.Args[i].Value)
	}
	p := &kernelParams{function: k.(*kernel).handle}
	shared := p.arguments.bind(&own)
	p.shared, p.params = uint32(k.(*kernel).shared+shared), unsafe.SliceData(p.arguments.params)
	for axis := range l.Groups {
		p.groups[axis], p.group[axis] = uint32(l.Groups[axis]), uint32(l.Group[axis])
	}
	s.nodes = append(s.nodes, node{k.(*kernel).kind, unsafe.Pointer(p)})
	return nil
}

func (s *step) Write(dst backend.Buffer, offset int, src []byte) error {
	return s.memcpy(deviceSide(backend.Region{Buffer: dst, Offset: offset}), hostSide(src), len(src), 1)
}

func (s *step) Read(dst []byte, src backend.Buffer, offset int) error {
	return s.memcpy(hostSide(dst), deviceSide(backend.Region{Buffer: src, Offset: offset}), len(dst), 1)
}

func (s *step) Copy(dst, src backend.Region, width, rows int) error {
	return s.memcpy(deviceSide(dst), deviceSide(src), width, rows)
}

func hostSide(mem []byte) memcpySide {
	return memcpySide{memoryType: memoryTypeHost, host: uintptr(unsafe.Pointer(&mem[0]))}
}

func deviceSide(r backend.Region) memcpySide {
	return memcpySide{memoryType: memoryTypeDevice, device: address(r.Buffer, r.Offset), pitch: r.Pitch}
}

func (s *step) memcpy(dst, src memcpySide, width, rows int) error {
	if rows == 1 {
		dst.pitch, src.pitch = 0, 0 // which the driver takes for the width, however great
	}
	s.nodes = append(s.nodes, node{memcpyNode, unsafe.Pointer(&memcpyParams{src: src, dst: dst, width: width, height: rows, depth: 1})})
	return nil
}

func (s *step) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	var word [4]byte
	copy(word[:], pattern)
	p := &memsetParams{dst: address(dst, offset), value: binary.LittleEndian.Uint32(word[:]), elementSize: uint32(len(pattern)), width: size / len(pattern), height: 1}
	s.nodes = append(s.nodes, node{memsetNode, unsafe.Pointer(p)})
	return nil
}
