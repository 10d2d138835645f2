package main

import (
	"context"
	"encoding/binary"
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
	tokens []uint32
	fed    int // how many of them the model has seen
	left   int // how many more to generate

	text   []byte    // that has not been written
	out    io.Writer // takes the text as it is made, unless it is nil
	logits []float32 // that the last token was picked from
	digest hash.Hash // of all such logits
}

// generate continues the sequences together, with at most so many tokens in a batch.
func generate(ctx context.Context, z *session, sequences []*sequence, size int, p *progress) error {
	done, total, streams := 0, 0, isTerminal(sequences[0].out)
	for _, q := range sequences {
		total += len(q.tokens) + q.left - 1
	}
	var waiting []*sequence // for the logits of the last batch
	for {
		answered := waiting
		var batch []token
		if batch, waiting = nextBatch(sequences, size); len(batch) > 0 {
			if err := z.feed(batch, len(waiting)); err != nil {
				return err
			}
		}
		for _, q := range answered { // while the device works
			if err := q.flush(); err != nil {
				return err
			}
		}
		if len(batch) == 0 {
			return nil
		}
		logits, err := z.wait(ctx, len(waiting))
		if err != nil {
			return err
		}
		for i, q := range waiting {
			if err := q.extend(z.vocabulary, logits[i]); err != nil {
				return err
			}
		}
		if done += len(batch); !streams || sequences[0].logits == nil {
			p.report("working through the tokens", done, total)
		}
	}
}

// nextBatch takes tokens that the model has not seen. Those that end their
// sequences come first, and it returns those sequences too.
func nextBatch(sequences []*sequence, size int) (batch []token, ended []*sequence) {
	var rest []token
	for i, q := range sequences {
		for ; q.left > 0 && q.fed < len(q.tokens) && len(batch)+len(rest) < size; q.fed++ {
			if t := (token{q.tokens[q.fed], uint32(i), uint32(q.fed)}); q.fed == len(q.tokens)-1 {
				batch, ended = append(batch, t), append(ended, q)
			} else {
				rest = append(rest, t)
			}
		}
	}
	return append(batch, rest...), ended
}

// extend picks the next token.
func (q *sequence) extend(v *vocabulary, logits []float32) error {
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
	return binary.Write(q.digest, le, q.logits)
}

// A sampler picks one of the topK likeliest tokens, by the softmax of their logits over a temperature.
type sampler struct {
	temperature float64 // 0 picks the likeliest
	topK        int
	random      krand.Rand
}

func (s *sampler) pick(logits []float32) (uint32, error) {
	k := s.topK
	if s.temperature == 0 {
		k = 1
	}
	var best []uint32 // the likeliest first, and of equal ones the lowest
	least := float32(math.Inf(-1))
	for id, logit := range logits {
		if logit-logit != 0 {
			return 0, errors.New("a logit is not finite, so the model's weights are damaged")
		}
		if logit > least {
			at := len(best)
			for at > 0 && logits[best[at-1]] < logit {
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
