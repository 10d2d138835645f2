package fft

import "github.com/lockstep-go/lockstep/kernel"

// modulate multiplies by factors along an axis with the stride inner, whose length
// changes on the way. Past the end of src the results are zero.
//
//lockstep:kernel name=launchModulate types=float32 types=float64
func modulate[F Float](t kernel.Thread, dst, src, factors []number[F], dstLength, srcLength, inner int, in, out direction[F]) {
	element := func(outer, k, i, inner int) {
		var x number[F]
		if k < srcLength {
			x = out.leave(in.enter(src[(outer*srcLength+k)*inner+i]).times(factors[k]))
		}
		dst[(outer*dstLength+k)*inner+i] = x
	}
	if inner == 1 {
		element(t.Y(), t.X(), 0, 1)
	} else {
		element(t.Z(), t.Y(), t.X(), inner)
	}
}

// untangle makes the half spectrum of a row of 2n real numbers, from the transform
// of its n pairs. Src has one number to spare, so that no load is under a condition.
//
//lockstep:kernel name=launchUntangle types=float32 types=float64
func untangle[F Float](t kernel.Thread, dst, src, roots []number[F], n int, scale F) {
	k, row, d := t.X(), t.Y()*n, direction[F]{1, scale / 2}
	a := src[row+k]
	x := d.leave(mix(a, src[row+n-k], roots[k]))
	if k == 0 {
		x, dst[t.Y()*(n+1)+n] = ends(a, scale)
	}
	dst[t.Y()*(n+1)+k] = x
}

// ends returns the first and the last number of a half spectrum, from the first of the transform of the pairs.
func ends[F Float](a number[F], scale F) (first, last number[F]) {
	return number[F]{re: scaled(a.re+a.im, scale)}, number[F]{re: scaled(a.re-a.im, scale)}
}

// tangle is the inverse of untangle.
//
//lockstep:kernel name=launchTangle types=float32 types=float64
func tangle[F Float](t kernel.Thread, dst, src, roots []number[F], n int, scale F) {
	k, row := t.X(), t.Y()*(n+1)
	dst[t.Y()*n+k] = tangled(src[row+k], src[row+n-k], roots[k], k, scale)
}

// tangled returns number k of the transform of the pairs, from numbers k and n-k of the half spectrum.
func tangled[F Float](a, b, w number[F], k int, scale F) number[F] {
	x := mix(number[F]{a.re, -a.im}, number[F]{b.re, -b.im}, w)
	if k == 0 {
		x = number[F]{a.re + b.re, b.re - a.re}
	}
	return direction[F]{-1, scale}.leave(x)
}

// mix returns (a + b*) - iw(a - b*).
func mix[F Float](a, b, w number[F]) number[F] {
	return number[F]{a.re + b.re, a.im - b.im}.minusI(number[F]{a.re - b.re, a.im + b.im}.times(w))
}

// expand makes rows of n complex numbers, for an odd n, from rows of real numbers or from half spectra.
//
//lockstep:kernel name=launchExpand types=float32 types=float64
func expand[F Float](t kernel.Thread, dst []number[F], src []F, n int, spectra bool) {
	k, row := t.X(), t.Y()*(n/2+1)
	var x number[F]
	switch {
	case !spectra:
		x.re = src[t.Y()*n+k]
	case k == 0:
		x.re = src[2*row]
	case 2*k < n:
		x = numberAt(src, row+k)
	default:
		x = numberAt(src, row+n-k)
		x.im = -x.im
	}
	dst[t.Y()*n+k] = x
}

// contract is the inverse of expand.
//
//lockstep:kernel name=launchContract types=float32 types=float64
func contract[F Float](t kernel.Thread, dst []F, src []number[F], n int, spectra bool) {
	k := t.X()
	x := src[t.Y()*n+k]
	if !spectra {
		dst[t.Y()*n+k] = x.re
		return
	}
	if k == 0 {
		x.im = 0
	}
	at := t.Y()*(n+1) + 2*k
	dst[at], dst[at+1] = x.re, x.im
}
