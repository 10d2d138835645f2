package linalg

import "github.com/lockstep-go/lockstep/kernel"

// Products of int8s work on packed copies, in which a word holds four terms. Sums of
// integers have no order, so each plane of the grid can take a span of the words.

// wordAt returns word w of the row of x whose terms lie where at says, with zeros past its end.
func wordAt(x []int8, l layout, at func(k int) int, w int) kernel.Int8x4 {
	if k := 4 * w; k+3 < l.cols {
		return kernel.PackInt8x4(x[at(k)], x[at(k+1)], x[at(k+2)], x[at(k+3)])
	}
	term := func(n int) (v int8) {
		if k := 4*w + n; k < l.cols {
			v = x[at(k)]
		}
		return v
	}
	return kernel.PackInt8x4(term(0), term(1), term(2), 0)
}

// packDown writes the words of each row of x down a column of dst, which is as wide as
// the grid. Past the last row it repeats that one.
//
//lockstep:kernel name=launchPackDown
func packDown(t kernel.Thread, dst []kernel.Int8x4, x []int8, l layout) {
	i, w := min(t.X(), l.rows-1), t.Y()
	withStep(l.rowStep, func(step int) {
		dst[w*t.SizeX()+t.X()] = wordAt(x, l, func(k int) int { return i*step + k*l.colStep }, w)
	})
}

// transposeWords is packDown for rows that are whole words already.
//
//lockstep:kernel name=launchTransposeWords
func transposeWords(t kernel.Thread, dst, x []kernel.Int8x4, rows, words, pitch int) {
	var word kernel.Int8x4
	if t.X() < rows && t.Y() < words {
		word = x[t.X()*pitch+t.Y()]
	}
	dst[t.Y()*t.SizeX()+t.X()] = word
}

// bias is 128 in each byte. It makes an int8 a uint8, for Dot4Mixed.
const bias = 0x80808080

// packAcross writes the words of each row of x, plus the bias, along a row of dst.
//
//lockstep:kernel name=launchPackAcross warm=cpu
func packAcross(t kernel.Thread, dst []kernel.Uint8x4, x []int8, l layout) {
	i, w := t.Y(), t.X()
	withStep(l.colStep, func(step int) {
		dst[i*t.SizeX()+w] = kernel.Uint8x4(wordAt(x, l, func(k int) int { return i*l.rowStep + k*step }, w)) ^ bias
	})
}

// addSpans sets c to the sum of a stack of packed matrices.
//
//lockstep:kernel name=launchAddSpans
func addSpans(t kernel.Thread, c []int32, cl layout, sums []int32, count int) {
	var sum int32
	for z := range count {
		sum += sums[(z*cl.rows+t.Y())*cl.cols+t.X()]
	}
	c[cl.at(t.Y(), t.X())] = sum
}

// wordsByColumns is productByColumns for int8s. It takes a from packAcross and b from
// packDown. Both have so many words, which like span is a multiple of unroll.
//
//lockstep:kernel name=launchWordsByColumns group=breadth warm=cpu
func wordsByColumns(t kernel.Thread, c []int32, cl layout, a []kernel.Uint8x4, b []kernel.Int8x4, words, span, height int) {
	j, top, first := t.X(), t.Y()*height, t.Z()*span
	bottom, stop := min(top+height, cl.rows), min(first+span, words)
	if j >= cl.cols {
		return
	}
	cl = cl.plane(t.Z())
	var column [chunk]kernel.Int8x4
	for k0 := first; k0 < stop; k0 += chunk {
		end := min(k0+chunk, stop)
		var excess int32 // what the bias adds to each sum
		for k := k0; k < end; k++ {
			word := b[k*cl.cols+j]
			column[(k-k0)&(chunk-1)], excess = word, kernel.Dot4Mixed(bias, word, excess)
		}
		for i0 := top; i0 < bottom; i0 += strip {
			row := func(i int) int { return min(i0+i, bottom-1) } // a short strip repeats its last row
			var sums [strip]int32
			for i := range sums {
				if sums[i] = -excess; k0 > first {
					sums[i] += c[cl.origin+row(i)*cl.rowStep+j]
				}
			}
			for k := k0; k < end-(unroll-1); k += unroll {
				for n := range unroll {
					word := column[(k-k0)&(chunk-unroll)+n]
					for i := range sums {
						sums[i] = kernel.Dot4Mixed(a[row(i)*words+k+n], word, sums[i])
					}
				}
			}
			for i := range sums {
				c[cl.origin+row(i)*cl.rowStep+j] = sums[i]
			}
		}
	}
}
