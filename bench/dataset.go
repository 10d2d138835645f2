package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lockstep-go/lockstep"
)

// A dataset holds one side's copies of a workload's arrays.
type dataset struct {
	stream *lockstep.Stream
	words  []*lockstep.Buffer[uint32]
	typed  []lockstep.AnyBuffer // views of words
	slices [][]uint32           // behind words, for a side that works in Go's memory
}

// add allocates one more array.
func (d *dataset) add(spec arraySpec, inGo bool) (words *lockstep.Buffer[uint32], err error) {
	if inGo {
		slice := make([]uint32, spec.words)
		d.slices = append(d.slices, slice)
		words, err = lockstep.Wrap(d.stream.Device(), slice)
	} else {
		words, err = lockstep.Alloc[uint32](d.stream, spec.words)
	}
	if err != nil {
		return nil, err
	}
	typed, err := spec.typed(words)
	d.words, d.typed = append(d.words, words), append(d.typed, typed)
	return words, err
}

func (d *dataset) Close() error {
	var errs []error
	for _, words := range d.words {
		errs = append(errs, words.Close())
	}
	return errors.Join(errs...)
}

// initialize gives all sides the same inputs, which the first generates. Each side's
// outputs start as a different NaN, so that a word left unwritten is a mismatch.
func initialize(ctx context.Context, w *workload, sides []*runner) error {
	const nan = 0x7ff80001 // also as half of a float64
	first := &sides[0].dataset
	for a, spec := range w.arrays {
		for i, side := range sides {
			words, err := side.dataset.add(spec, side.inGo)
			switch {
			case err != nil:
			case spec.fill == nil:
				err = lockstep.Fill(side.stream, words, nan+uint32(i))
			case i == 0:
				err = spec.fill(side.stream, words, uint64(a))
			default:
				err = move(ctx, side.stream, words, first.stream, first.words[a])
			}
			if err != nil {
				return err
			}
		}
	}
	return first.stream.Sync(ctx)
}

func move(ctx context.Context, to *lockstep.Stream, dst *lockstep.Buffer[uint32], from *lockstep.Stream, src *lockstep.Buffer[uint32]) error {
	if to == from {
		return lockstep.Copy(to, dst, src)
	}
	return lockstep.Transfer(ctx, to, dst, from, src)
}

// A tolerance says how far two results may be apart. The zero value is bit for bit.
type tolerance struct {
	epsilon  float32 // of each float, as compare takes it
	outliers float64 // the share of words that may differ by any amount
}

var errMismatch = errors.New("the results differ")

// verify compares every word that a workload writes, on the device of ours.
func verify(ctx context.Context, w *workload, ours, theirs *dataset, allowed tolerance) error {
	for a, spec := range w.arrays {
		if spec.written {
			if err := verifyArray(ctx, ours.stream, ours.words[a], theirs.stream, theirs.words[a], spec.wide, allowed); err != nil {
				return fmt.Errorf("array %d: %w", a, err)
			}
		}
	}
	return nil
}

func verifyArray(ctx context.Context, s *lockstep.Stream, ours *lockstep.Buffer[uint32], from *lockstep.Stream, theirs *lockstep.Buffer[uint32], wide bool, allowed tolerance) error {
	n := ours.Len()
	if from != s {
		moved, err := lockstep.Alloc[uint32](s, n)
		if err != nil {
			return err
		}
		defer moved.Close()
		if err := move(ctx, s, moved, from, theirs); err != nil {
			return err
		}
		theirs = moved
	}
	total, err := lockstep.Alloc[tally](s, 1)
	if err != nil {
		return err
	}
	defer total.Close()
	launch := launchCompare
	if wide {
		launch = launchCompareWide
	}
	if err := launch(s, lockstep.Grid(n/wordsPerThread+1), total, ours, theirs, allowed.epsilon); err != nil {
		return err
	}
	found, err := element(ctx, s, total, 0)
	if err != nil {
		return err
	}
	differing := n - int(found.agreeing)
	if float64(differing) <= allowed.outliers*float64(n) {
		return nil
	}
	a, errA := element(ctx, s, ours, int(found.last))
	b, errB := element(ctx, s, theirs, int(found.last))
	return errors.Join(errA, errB, fmt.Errorf("%w in %d of %d words: word %d is %#08x (%g), and Lockstep's %#08x (%g)",
		errMismatch, differing, n, found.last, b, math.Float32frombits(b), a, math.Float32frombits(a)))
}

func element[T any](ctx context.Context, s *lockstep.Stream, b *lockstep.Buffer[T], i int) (T, error) {
	var one [1]T
	view, err := b.Slice(i, i+1)
	if err == nil {
		err = lockstep.Read(ctx, s, one[:], view)
	}
	return one[0], err
}
