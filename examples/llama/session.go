package main

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

type vectors = lockstep.View2[float32] // one for each token of a batch

// A session is what a model needs to work on some sequences: their caches, and room for a batch.
type session struct {
	*model
	s    *lockstep.Stream
	free func()

	batch                       *lockstep.Buffer[token]
	picks                       *lockstep.Buffer[uint32] // see [firstPick]
	x, attended, gated, outputs vectors
	attention                   headsBuffers
	caches                      []cacheBuffers // by layer
	graphs                      map[pass]*lockstep.Graph
	logits                      [2]*lockstep.HostBuffer[float32] // for the next batch, and of the last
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
		z.picks, err = lockstep.Alloc[uint32](z.s, z.outputs.Dims()[0])
	}
	for i := 0; i < len(z.logits) && err == nil; i++ {
		z.logits[i], err = lockstep.AllocHost[float32](s.Device(), z.outputs.Buffer().Len())
	}
	if err == nil {
		err = lockstep.Write(z.s, z.attention.rotations.Buffer(), m.rotations(positions))
	}
	if err != nil {
		z.close()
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
	for _, h := range z.logits {
		defer h.Close()
	}
	z.free()
}

// A reply is the logits of a batch, which are there when an event has happened.
// The batch after the next overwrites them.
type reply struct {
	logits []float32
	ready  *lockstep.Event // nil if the batch was empty
}

// feed queues a batch, whose first few tokens need logits. The earlier tokens of each one's
// sequence must have been fed, or be anywhere in the batch. Tokens and positions are data,
// so one graph serves all passes of a shape.
func (z *session) feed(batch []token, predictions int) (reply, error) {
	if len(batch) == 0 {
		return reply{}, nil
	}
	p := pass{len(batch), predictions}
	if z.graphs[p] == nil {
		g, err := z.s.Capture(func(s *lockstep.Stream) error { return z.forward(s, p) })
		if err != nil {
			return reply{}, err
		}
		z.graphs[p] = g
	}
	part, err := z.batch.Slice(0, len(batch))
	if err != nil {
		return reply{}, err
	}
	logits := z.logits[0]
	slices.Reverse(z.logits[:])
	err = errors.Join(lockstep.Write(z.s, part, batch), z.graphs[p].Replay(z.s), lockstep.ReadAsync(z.s, logits, z.outputs.Buffer()))
	if err != nil {
		return reply{}, err
	}
	ready, err := z.s.Record()
	return reply{logits.Data(), ready}, err
}

// forward queues the whole model, in five launches for each layer.
func (z *session) forward(s *lockstep.Stream, p pass) error {
	n := p.tokens
	err := z.embedding.embed(s, n, z.x, z.batch, z.picks)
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
	if err = errors.Join(err, z.output.predict(s, p.predictions, z.outputs, z.outputNorm, z.x)); err != nil || !z.forGPU {
		return err
	}
	return parallel.ArgMaxEach(s, z.picks, z.outputs.Buffer(), parallel.Rows(z.picks.Len(), len(z.texts), z.outputs.Dims()[1]))
}

// wait returns the logits in a reply, by the place of their token in its batch.
func (z *session) wait(ctx context.Context, r reply) (rows [][]float32, _ error) {
	if r.ready == nil {
		return nil, nil
	}
	defer r.ready.Close()
	for row := range slices.Chunk(r.logits, z.outputs.Dims()[1]) {
		rows = append(rows, row[:len(z.texts)])
	}
	return rows, r.ready.Wait(ctx)
}

// An anyMatrix launches the kernels that suit its type of weight, for so many tokens.
type anyMatrix interface {
	embed(s *lockstep.Stream, tokens int, x vectors, batch *lockstep.Buffer[token], picks *lockstep.Buffer[uint32]) error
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

func (m typedMatrix[W]) embed(s *lockstep.Stream, tokens int, x vectors, batch *lockstep.Buffer[token], picks *lockstep.Buffer[uint32]) error {
	return Embed(s, lockstep.Grid(x.Dims()[1], tokens), x, m.matrixBuffers, batch, picks, m.layout)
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
