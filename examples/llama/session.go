package main

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstep-go/lockstep"
)

type vectors = lockstep.View2[float32] // one for each token of a batch

// A session is what a model needs to work on some sequences: their caches, and room for a batch.
type session struct {
	*model
	s    *lockstep.Stream
	free func()

	batch                       *lockstep.Buffer[token]
	x, attended, gated, outputs vectors
	attention                   headsBuffers
	caches                      []cacheBuffers // by layer
	graphs                      map[pass]*lockstep.Graph
	logits                      []float32
}

// A pass is the shape of one run through the model: its tokens, and how many of those need logits.
type pass struct{ tokens, predictions int }

func newSession(s *lockstep.Stream, m *model, sequences, positions, batch int) (*session, error) {
	z := &session{model: m, caches: make([]cacheBuffers, m.layers), graphs: map[pass]*lockstep.Graph{}}
	z.s, z.free = s.Scope()
	var err error
	blocks, features := ceilDiv(positions, lanes), ceilDiv(m.features, lanes)
	for i := range z.caches {
		alloc(z.s, &err, &z.caches[i].keys, [4]int{sequences, m.kvHeads, blocks, features})
		alloc(z.s, &err, &z.caches[i].values, [4]int{sequences, m.kvHeads, blocks, features})
	}
	alloc(z.s, &err, &z.x, [2]int{batch, padded(m.width)})
	alloc(z.s, &err, &z.attended, [2]int{batch, padded(m.heads * m.features)})
	alloc(z.s, &err, &z.gated, [2]int{batch, padded(m.hidden)})
	alloc(z.s, &err, &z.outputs, [2]int{min(batch, sequences), ceilDiv(len(m.texts), 2) * 2})
	alloc(z.s, &err, &z.attention.queries, [3]int{batch, m.heads, features})
	alloc(z.s, &err, &z.attention.weights, [3]int{batch, m.heads, blocks})
	alloc(z.s, &err, &z.attention.rotations, [2]int{positions, m.features / 2})
	if err == nil {
		z.batch, err = lockstep.Alloc[token](z.s, batch)
	}
	if err == nil {
		z.logits = make([]float32, z.outputs.Buffer().Len())
		err = lockstep.Write(z.s, z.attention.rotations.Buffer(), m.rotations(positions))
	}
	if err != nil {
		z.free()
		return nil, err
	}
	return z, nil
}

// alloc sets a view to a new one, unless there has been an error.
func alloc[T any, A lockstep.Axes](s *lockstep.Stream, err *error, v *lockstep.View[T, A], dims A) {
	if *err == nil {
		*v, *err = allocView[T](s, dims)
	}
}

func (z *session) close() {
	for _, g := range z.graphs {
		defer g.Close()
	}
	z.free()
}

// feed queues a batch, whose first few tokens need logits. The earlier tokens of each one's
// sequence must have been fed, or be anywhere in the batch. Tokens and positions are data,
// so one graph serves all passes of a shape.
func (z *session) feed(batch []token, predictions int) error {
	p := pass{len(batch), predictions}
	if z.graphs[p] == nil {
		g, err := z.s.Capture(func(s *lockstep.Stream) error { return z.forward(s, p) })
		if err != nil {
			return err
		}
		z.graphs[p] = g
	}
	part, err := z.batch.Slice(0, len(batch))
	if err != nil {
		return err
	}
	return errors.Join(lockstep.Write(z.s, part, batch), z.graphs[p].Replay(z.s))
}

// forward queues the whole model, in five launches for each layer.
func (z *session) forward(s *lockstep.Stream, p pass) error {
	n := p.tokens
	err := z.embedding.embed(s, n, z.x, z.batch)
	for i, l := range z.stack {
		if err != nil {
			return err
		}
		err = errors.Join(
			l.qkv.project(s, n, z.attention, z.caches[i], l.attentionNorm, z.x, z.batch),
			Attend(s, lockstep.Grid(attendSize, z.heads, n), z.attended, z.attention, z.caches[i], z.batch),
			l.merge.accumulate(s, n, z.x, z.attended),
			l.gateUp.gate(s, n, z.gated, l.feedNorm, z.x),
			l.down.accumulate(s, n, z.x, z.gated),
		)
	}
	return errors.Join(err, z.output.predict(s, p.predictions, z.outputs, z.outputNorm, z.x))
}

// wait returns the logits of the first few tokens of the last batch. They are valid until its next call.
func (z *session) wait(ctx context.Context, predictions int) ([][]float32, error) {
	if err := lockstep.Read(ctx, z.s, z.logits, z.outputs.Buffer()); err != nil {
		return nil, err
	}
	rows := slices.Collect(slices.Chunk(z.logits, z.outputs.Dims()[1]))[:predictions]
	for i := range rows {
		rows[i] = rows[i][:len(z.texts)]
	}
	return rows, nil
}

// An anyMatrix launches the kernels that suit its type of weight, for so many tokens.
type anyMatrix interface {
	embed(s *lockstep.Stream, tokens int, x vectors, batch *lockstep.Buffer[token]) error
	project(s *lockstep.Stream, tokens int, h headsBuffers, c cacheBuffers, n normBuffers, x vectors, batch *lockstep.Buffer[token]) error
	gate(s *lockstep.Stream, tokens int, hidden vectors, n normBuffers, x vectors) error
	accumulate(s *lockstep.Stream, tokens int, x, y vectors) error
	predict(s *lockstep.Stream, tokens int, logits vectors, n normBuffers, x vectors) error
}

type typedMatrix[W weight] struct {
	matrixBuffers[W]
	pairs  int // of rows, without the padding
	layout lockstep.Definition
}

func (m typedMatrix[W]) grid(tokens int) lockstep.Shape { return lockstep.Grid(tokens*lanes, m.pairs) }

func (m typedMatrix[W]) embed(s *lockstep.Stream, tokens int, x vectors, batch *lockstep.Buffer[token]) error {
	return Embed(s, lockstep.Grid(x.Dims()[1], tokens), x, m.matrixBuffers, batch, m.layout)
}

func (m typedMatrix[W]) project(s *lockstep.Stream, tokens int, h headsBuffers, c cacheBuffers, n normBuffers, x vectors, batch *lockstep.Buffer[token]) error {
	return Project(s, m.grid(tokens), h, c, m.matrixBuffers, n, x, batch, m.layout)
}

func (m typedMatrix[W]) gate(s *lockstep.Stream, tokens int, hidden vectors, n normBuffers, x vectors) error {
	return Gate(s, m.grid(tokens), hidden, m.matrixBuffers, n, x, m.layout)
}

func (m typedMatrix[W]) accumulate(s *lockstep.Stream, tokens int, x, y vectors) error {
	return Accumulate(s, m.grid(tokens), x, m.matrixBuffers, y, m.layout)
}

func (m typedMatrix[W]) predict(s *lockstep.Stream, tokens int, logits vectors, n normBuffers, x vectors) error {
	return Predict(s, m.grid(tokens), logits, m.matrixBuffers, n, x, m.layout)
}
