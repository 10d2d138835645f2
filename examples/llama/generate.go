package main

import (
	"context"
	"errors"
	"hash"
	"io"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

// A sequence is a prompt and what has been generated after it.
type sequence struct {
	sampler
	index  uint32 // of its part of the cache
	tokens []uint32
	fed    int // how many of them the model has seen
	left   int // how many more to generate

	text   []byte    // that has not been written
	out    io.Writer // takes the text as it is made, unless it is nil
	logits []float32 // that the last token was picked from
	digest hash.Hash // of all such logits
}

// generate continues the sequences together, with at most so many tokens in a batch.
//
// A GPU should not wait for the host between batches. So where it can pick the tokens
// itself, it is given the next batch before the host has seen the logits of the last.
func generate(ctx context.Context, z *session, sequences []*sequence, size int, p *progress) error {
	done, total, streams := 0, 0, isTerminal(sequences[0].out)
	for _, q := range sequences {
		total += len(q.tokens) + q.left - 1
	}
	ahead := z.forGPU && sequences[0].greedy()
	var last reply
	var waiting []*sequence // for the logits in last
	for {
		var unanswered []*sequence
		if ahead {
			unanswered = waiting
		} else if err := answer(ctx, z, last, waiting); err != nil {
			return err
		}
		batch, ended := nextBatch(sequences, unanswered, size)
		next, err := z.feed(batch, len(ended))
		if err == nil && ahead {
			err = answer(ctx, z, last, waiting)
		}
		for _, q := range waiting { // while the device works
			if err == nil {
				err = q.flush()
			}
		}
		if err != nil || len(batch) == 0 {
			return err
		}
		if !streams || sequences[0].logits == nil {
			p.report("working through the tokens", done, total)
		}
		last, waiting, done = next, ended, done+len(batch)
	}
}

// nextBatch takes tokens that the model has not seen, and the device's picks for the sequences that
// wait for logits. Tokens that end their sequences come first, and it returns those sequences too.
func nextBatch(sequences, waiting []*sequence, size int) (batch []token, ended []*sequence) {
	for i, q := range waiting {
		if q.left > 1 {
			batch, ended = append(batch, token{firstPick + uint32(i), q.index, uint32(q.fed)}), append(ended, q)
			q.fed++
		}
	}
	var rest []token
	for _, q := range sequences {
		for ; q.left > 0 && q.fed < len(q.tokens) && len(batch)+len(rest) < size; q.fed++ {
			if t := (token{q.tokens[q.fed], q.index, uint32(q.fed)}); q.fed == len(q.tokens)-1 {
				batch, ended = append(batch, t), append(ended, q)
			} else {
				rest = append(rest, t)
			}
		}
	}
	return append(batch, rest...), ended
}

// answer waits for a reply, and extends the sequences that it is for.
func answer(ctx context.Context, z *session, r reply, waiting []*sequence) error {
	logits, err := z.wait(ctx, r)
	for i, q := range waiting {
		if err == nil {
			err = q.extend(z.vocabulary, logits[i])
		}
	}
	return err
}

// extend picks the next token, unless the device has run past the end of the text.
func (q *sequence) extend(v *vocabulary, logits []float32) error {
	if q.left == 0 {
		q.logits = logits[:0]
		return nil
	}
	id, err := q.pick(logits)
	q.tokens, q.left, q.logits = append(q.tokens, id), q.left-1, logits
	if slices.Contains(v.stops, id) {
		q.left = 0
	} else {
		q.text = append(q.text, v.texts[id]...)
	}
	return err
}

// flush passes on the text and the logits.
func (q *sequence) flush() error {
	if q.out != nil {
		if _, err := q.out.Write(q.text); err != nil {
			return err
		}
		q.text = q.text[:0]
	}
	buffer := make([]byte, 4<<10) // binary.Write is too slow to keep up with a GPU
	for part := range slices.Chunk(q.logits, len(buffer)/4) {
		for i, logit := range part {
			le.PutUint32(buffer[4*i:], math.Float32bits(logit))
		}
		q.digest.Write(buffer[:4*len(part)])
	}
	return nil
}

// A sampler picks one of the topK likeliest tokens, by the softmax of their logits over a temperature.
type sampler struct {
	temperature float64 // 0 picks the likeliest
	topK        int
	random      krand.Rand
}

func (s *sampler) greedy() bool { return s.temperature == 0 || s.topK == 1 }

func (s *sampler) pick(logits []float32) (uint32, error) {
	k := s.topK
	if s.greedy() {
		k = 1
	}
	var best []uint32 // the likeliest first, and of equal ones the lowest
	least := float32(math.Inf(-1))
	for id, logit := range logits {
		if logit-logit != 0 {
			return 0, errors.New("a logit is not finite, so the model's weights are damaged")
		}
		// A greedy pick must be that of parallel.ArgMax on the device, for which -0 is less than 0.
		if logit >= least && (logit > least || k == 1 && math.Float32bits(logit) < math.Float32bits(least)) {
			at := len(best)
			for at > 0 && (k == 1 || logits[best[at-1]] < logit) {
				at--
			}
			if best = slices.Insert(best, at, uint32(id)); len(best) >= k {
				best, least = best[:k], logits[best[k-1]]
			}
		}
	}
	if k == 1 {
		return best[0], nil
	}
	sums, total := make([]float64, len(best)), 0.0
	for i, id := range best {
		total += kmath.Exp((float64(logits[id]) - float64(logits[best[0]])) / s.temperature)
		sums[i] = total
	}
	i, _ := slices.BinarySearch(sums, s.random.Float64()*total)
	return best[i], nil
}
