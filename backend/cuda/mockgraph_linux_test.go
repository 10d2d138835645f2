package cuda

import (
	"bytes"
	"slices"
	"unsafe"
)

// A mockNode is a graph's work, for a stream.
type mockNode func(stream word)

// graphFunctions reads the driver's structs as words, so that it checks their layout.
func (m *mockDriver) graphFunctions() map[string]any {
	functions := map[string]any{
		"cuGraphCreate":      func(p *word) { *p = m.add(new(mockObject)) },
		"cuGraphDestroy":     m.destroy,
		"cuGraphExecDestroy": m.destroy,
		"cuGraphInstantiateWithFlags": func(p *word, graph word) {
			g := m.get(graph)
			require(bytes.LastIndexByte(g.edges, ' ') <= 0, errInvalidValue) // only chains
			*p = m.add(&mockObject{nodes: slices.Clone(g.nodes), edges: slices.Clone(g.edges)})
		},
		"cuGraphAddDependencies_v2": func(graph word, from, to *word, data *[8]byte, n int) {
			g := m.get(graph)
			require(n == 1 && *from > 0 && *to == *from+1 && g.edges[*from] == ' ' && *data == [8]byte{1, 0, 1}, errInvalidValue)
			g.edges[*from] = '~'
		},
		"cuGraphLaunch": func(exec, stream word) {
			for _, run := range m.get(exec).nodes {
				run(stream)
			}
		},
	}
	for kind, read := range map[string]func(*[25]word) mockNode{"Kernel": m.kernelNode, "Memcpy": m.memcpyNode, "Memset": m.memsetNode} {
		functions["cuGraphAdd"+kind+"Node"] = func(node *word, graph word, after *word, n int, params *[25]word) {
			g := m.get(graph)
			require(n == 0 || n == 1 && *after > 0 && *after == word(len(g.nodes)), errInvalidValue)
			g.nodes, g.edges = append(g.nodes, read(params)), append(g.edges, " -"[n])
			*node = word(len(g.nodes))
		}
		functions["cuGraphExec"+kind+"NodeSetParams"] = func(exec, node word, params *[25]word) {
			require(kind != "Memcpy" || params[23] == 1, errInvalidValue) // only one row can be changed
			m.get(exec).nodes[node-1] = read(params)
		}
	}
	return functions
}

func (m *mockDriver) kernelNode(p *[25]word) mockNode {
	function, n := p[0], *(*[7]uint32)(unsafe.Pointer(&p[1]))
	var params [2]unsafe.Pointer
	for i, size := range m.get(function).sizes {
		params[i] = unsafe.Pointer(&bytes.Clone(unsafe.Slice((*(**[2]*byte)(unsafe.Pointer(&p[5])))[i], size))[0])
	}
	return func(stream word) { m.launch(function, n[0], n[1], n[2], n[3], n[4], n[5], n[6], stream, &params) }
}

func (m *mockDriver) memcpyNode(params *[25]word) mockNode {
	p := *params
	require(p[24] == 1, errInvalidValue)
	row := func(side []word, y word) word { return map[word]word{1: side[5], 2: side[6]}[side[4]] + y*side[9] }
	return func(stream word) {
		for y := range p[23] {
			m.memcpy(row(p[11:], y), row(p[:], y), int(p[22]), stream)
		}
	}
}

func (m *mockDriver) memsetNode(p *[25]word) mockNode {
	require(p[4] == 1, errInvalidValue)
	address, value, set, count := p[0], uint32(p[2]), m.memset(int(p[2]>>32)), int(p[3])
	return func(stream word) { set(address, value, count, stream) }
}
