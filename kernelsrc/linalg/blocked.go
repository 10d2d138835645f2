package linalg

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// maxSegmentSums bounds the scratch of a blocked product, in elements.
const maxSegmentSums = 1 << 24

// A segmentKernel queues the product of a and b for each segment of k, into a
// stack of packed matrices that starts with sums.
type segmentKernel[F Float] func(sums, a, b Matrix[F], segments int) error

// multiplyInBlocks is [multiply] in the order of long sums, for one item and a k of at
// least 1. What it subtracts from c is the finished product.
func multiplyInBlocks[F Float](j *job.Job, p product[F]) {
	if !j.RequireStream() {
		return
	}
	j.Scope(func() {
		if v, ok := p.asVector(); ok {
			multiplyVectorInBlocks(j, v)
			return
		}
		p := p.alongRows()
		const side = 64 // of a typical tile
		tasks := units(j)
		if onCPU(j) {
			p.a, tasks = forColumns(j, p), 4*tasks
		}
		terms := segmentTerms(job.Pieces(p.c.rows, side)*job.Pieces(p.c.cols, side), p.a.cols, tasks)
		sumSegments(j, p, terms, maxSegmentSums, func(sums, a, b Matrix[F], segments int) error {
			if onCPU(j) {
				return segmentsByColumns(j.Stream, terms, sums, a, b, segments)
			}
			best := func(all []tiling) tiling {
				return tilingFor(all, units(j), assign, sums.layout, terms, segments)
			}
			return segmentsByTiles(j.Stream, tilingOn[F](j, true, best), terms, sums, a, b, segments)
		})
	})
}

// segmentTerms returns how much of k a thread sums: all that it can, unless so many
// tiles would then make fewer tasks than are wanted.
func segmentTerms(tiles, k, wanted int) int {
	terms := blockTerms << levels
	for terms > blockTerms && tiles*job.Pieces(k, terms) < wanted {
		terms /= 2
	}
	return terms
}

// sumSegments makes c a part at a time, so that the sums of a part's segments take
// at most room elements.
func sumSegments[F Float](j *job.Job, p product[F], terms, room int, launch segmentKernel[F]) {
	c, a, b := p.c, p.a, p.b
	segments := job.Pieces(a.cols, terms)
	rows, cols := partSize(c.layout, room/segments)
	var spare *lockstep.Buffer[F]
	stack := job.Uninitialized[F](j, segments*rows*cols)
	if segments > fanIn {
		spare = job.Uninitialized[F](j, job.Pieces(segments, fanIn)*rows*cols)
	}
	for top := 0; top < max(c.rows, 1) && j.OK(); top += rows {
		bottom := min(top+rows, c.rows)
		for left := 0; left < max(c.cols, 1) && (!p.how.lower() || left < bottom) && j.OK(); left += cols {
			right := min(left+cols, c.cols)
			p.c = c.block(top, bottom, left, right)
			sums := Matrix[F]{data: stack, layout: packedLayout(p.c.rows, p.c.cols)}
			j.Note(launch(sums, a.block(top, bottom, 0, a.cols), b.block(0, b.rows, left, right), segments))
			addPlanes(j, p, sums, spare, segments)
		}
	}
}

// partSize returns the sides of a part of c that has at most n elements, and at
// least one. A side that is cut is a power of two, and so holds whole tiles.
func partSize(c layout, n int) (rows, cols int) {
	rows, cols = max(c.rows, 1), max(c.cols, 1)
	for rows*cols > max(n, 1) {
		if rows > cols {
			rows = powerOfTwoBelow(rows)
		} else {
			cols = powerOfTwoBelow(cols)
		}
	}
	return rows, cols
}

// addPlanes adds a stack of count matrices pairwise, and gives the result to p.c. It
// overwrites the stack and spare.
func addPlanes[F Float](j *job.Job, p product[F], sums Matrix[F], spare *lockstep.Buffer[F], count int) {
	c := p.c
	for ; count > fanIn && j.OK(); count = job.Pieces(count, fanIn) {
		grid := lockstep.Grid(c.cols, c.rows, job.Pieces(count, fanIn))
		j.Note(launchAddSegments(j.Stream, grid, assign, spare, sums.layout, sums.data, count, p.alpha, p.beta))
		sums.data, spare = spare, sums.data
	}
	if j.OK() {
		j.Note(launchAddSegments(j.Stream, c.grid(), p.how, c.data, c.layout, sums.data, count, p.alpha, p.beta))
	}
}

func segmentsByColumns[F Float](s *lockstep.Stream, terms int, sums, a, b Matrix[F], segments int) error {
	grid := lockstep.Grid(sums.cols, job.Pieces(sums.rows, segmentBand), segments)
	return launchColumnSegments(s, grid, sums.data, sums.layout, a.data, a.layout, b.data, b.layout, terms)
}

func segmentsByTiles[F Float](s *lockstep.Stream, t tiling, terms int, sums, a, b Matrix[F], segments int) error {
	grid := lockstep.Grid(job.Pieces(sums.cols, t.cols)*t.threads, job.Pieces(sums.rows, t.rows), segments)
	if t.onUnits {
		sums, a, b := doubles(sums), doubles(a), doubles(b)
		return launchUnitSegments(s, grid, sums.data, sums.layout, a.data, a.layout, b.data, b.T().layout, terms, t.defsFor(assign, sums.layout, a.layout, b.T().layout)...)
	}
	return launchTileSegments(s, grid, sums.data, sums.layout, a.data, a.layout, b.data, b.T().layout, terms, t.defs...)
}
