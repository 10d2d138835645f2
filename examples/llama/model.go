package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel"
)

// A model is the weights on a device, which frees them on closing.
type model struct {
	*config
	forGPU            bool // see [slot] and [generate]
	embedding, output anyMatrix
	outputNorm        normBuffers
	stack             []layer
}

type layer struct {
	attentionNorm, feedNorm  normBuffers
	qkv, merge, gateUp, down anyMatrix
}

// A loader takes tensors from a file to a device, and leaves any error in the file.
type loader struct {
	*file
	s        *lockstep.Stream
	forGPU   bool
	progress *progress
	read     int // bytes
}

func (l *loader) model(c *config) (*model, error) {
	m, words := &model{config: c, forGPU: l.forGPU}, len(c.texts)
	m.embedding = l.stacked(l.tensor("token_embd.weight", words, c.width))
	m.output, m.outputNorm = m.embedding, l.norm("output_norm.weight", c)
	if _, untied := l.tensors["output.weight"]; untied {
		m.output = l.stacked(l.tensor("output.weight", words, c.width))
	}
	queries, keys := c.heads*c.features, c.kvHeads*c.features
	for i := range c.layers {
		name := func(part string) string { return fmt.Sprintf("blk.%d.%s.weight", i, part) }
		take := func(part string, rows, columns int) *tensor { return l.tensor(name(part), rows, columns) }
		m.stack = append(m.stack, layer{
			attentionNorm: l.norm(name("attn_norm"), c),
			qkv:           l.stacked(take("attn_q", queries, c.width), take("attn_k", keys, c.width), take("attn_v", keys, c.width)),
			merge:         l.stacked(take("attn_output", c.width, queries)),
			feedNorm:      l.norm(name("ffn_norm"), c),
			gateUp:        l.paired(take("ffn_gate", c.hidden, c.width), take("ffn_up", c.hidden, c.width)),
			down:          l.stacked(take("ffn_down", c.width, c.hidden)),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(l.tensors)) {
		l.require(false, "tensor %q is not part of a plain Llama model", name)
	}
	return m, l.err
}

func (l *loader) norm(name string, c *config) normBuffers {
	n := normBuffers{width: float32(c.width), epsilon: c.epsilon}
	if gains := l.vector(name, c.width); l.err == nil {
		n.gains, l.err = lockstep.Upload(l.s, append(gains, make([]float32, padded(c.width)-c.width)...))
	}
	return n
}

// stacked returns the matrix that has the rows of one tensor after those of another.
func (l *loader) stacked(parts ...*tensor) anyMatrix {
	var rows []*tensor
	for _, t := range parts {
		rows = append(rows, slices.Repeat([]*tensor{t}, t.rows)...)
	}
	return l.matrix(rows)
}

// paired returns the matrix whose pairs of rows have one from each tensor.
func (l *loader) paired(a, b *tensor) anyMatrix {
	return l.matrix(slices.Repeat([]*tensor{a, b}, a.rows))
}

// matrix takes a row from each tensor in a list. If their types differ, it stores float32.
func (l *loader) matrix(rows []*tensor) (m anyMatrix) {
	if l.err != nil {
		return nil
	}
	switch format := rows[0].format; {
	case format == gguf.GGMLTypeF32 || slices.ContainsFunc(rows, func(t *tensor) bool { return t.format != format }):
		m, l.err = upload[float32](l, rows)
	case format == gguf.GGMLTypeF16:
		m, l.err = upload[kernel.Float16](l, rows)
	case format == gguf.GGMLTypeBF16:
		m, l.err = upload[kernel.BFloat16](l, rows)
	default:
		m, l.err = upload[int8](l, rows)
	}
	return m
}

// upload cuts rows into tiles and sends those to the device, a band of rows at a time.
func upload[W weight](l *loader, rows []*tensor) (anyMatrix, error) {
	const tilesPerBand = 4096
	row := make([]W, rows[0].columns)
	pairs, across, scalesAcross := ceilDiv(len(rows), 2*pairsPerGroup)*pairsPerGroup, ceilDiv(len(row), tileWidth), 0
	if _, quantised := any(row).([]int8); quantised {
		scalesAcross = across
	}
	m := typedMatrix[W]{pairs: ceilDiv(len(rows), 2), layout: lockstep.Define("ByLane", l.forGPU)}
	var err1, err2 error
	m.tiles, err1 = allocView[tile[W]](l.s, [2]int{pairs, across})
	m.scales, err2 = allocView[[steps][2]float32](l.s, [2]int{pairs, scalesAcross})
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	band := min(ceilDiv(tilesPerBand, across), pairs) // in pairs
	tiles, scales := make([]tile[W], band*across), make([][steps][2]float32, band*scalesAcross)
	for first := 0; first < m.pairs; first += band {
		clear(tiles)
		clear(scales)
		for r, t := range rows[2*first : min(2*(first+band), len(rows))] {
			if err := readRow(t, row); err != nil {
				return nil, err
			}
			for b := range ceilDiv(len(row), lanes) {
				i, step, from := r/2*across+b/steps, b%steps, row[b*lanes:min((b+1)*lanes, len(row))]
				if to := tiles[i][slot(l.forGPU, r%2, step, 0):]; l.forGPU {
					for lane, w := range from {
						to[lane*steps] = w
					}
				} else {
					copy(to, from)
				}
				if len(scales) > 0 {
					scales[i][step][r%2] = t.scale(b)
				}
			}
			l.read += len(t.row)
		}
		if err := errors.Join(writeBand(l.s, m.tiles, first, tiles), writeBand(l.s, m.scales, first, scales)); err != nil {
			return nil, err
		}
		l.progress.report("reading the weights", l.read, int(l.size))
	}
	return m, nil
}

// writeBand writes to v from row first on, as far as the band or v goes.
func writeBand[T any](s *lockstep.Stream, v lockstep.View2[T], first int, band []T) error {
	start := first * v.Dims()[1]
	part, err := v.Buffer().Slice(start, min(start+len(band), v.Buffer().Len()))
	if err != nil || part.Len() == 0 {
		return err
	}
	return lockstep.Write(s, part, band[:part.Len()])
}

// allocView returns a view of a new buffer, with the last axis contiguous.
func allocView[T any, A lockstep.Axes](s *lockstep.Stream, dims A) (lockstep.View[T, A], error) {
	var strides A
	n := 1
	for axis := len(dims) - 1; axis >= 0; axis-- {
		strides[axis], n = n, n*dims[axis]
	}
	b, err := lockstep.Alloc[T](s, n)
	if err != nil {
		return lockstep.View[T, A]{}, err
	}
	return lockstep.NewStridedView(b, dims, strides)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// padded returns the length of a vector that a matrix with n columns takes.
func padded(n int) int { return ceilDiv(n, tileWidth) * tileWidth }
