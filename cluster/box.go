package cluster

// A vector has a number for each of three axes. A grid with fewer has leading ones of length 1.
type vector [3]int

func (v vector) volume() int { return v[0] * v[1] * v[2] }

// strides returns those of a row-major array with the lengths v.
func (v vector) strides() vector { return vector{v[1] * v[2], v[2], 1} }

func (v vector) dot(w vector) int { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// A box is a block of cells.
type box struct{ origin, size vector }

// meet returns the cells that two boxes share.
func (b box) meet(c box) (both box) {
	for i := range both.size {
		both.origin[i] = max(b.origin[i], c.origin[i])
		both.size[i] = max(min(b.origin[i]+b.size[i], c.origin[i]+c.size[i])-both.origin[i], 0)
	}
	return both
}

// boxesOf returns the cells lo to hi-1 of a row-major array as boxes, in order. It takes at
// most five: the rest of a row and of a plane, whole planes, whole rows, and the start of one.
func boxesOf(size vector, lo, hi int) (boxes []box) {
	strides := size.strides()
	for lo < hi {
		b := box{vector{lo / strides[0], lo / strides[1] % size[1], lo % size[2]}, size}
		axis := 0
		for lo%strides[axis] != 0 || hi-lo < strides[axis] {
			b.size[axis] = 1
			axis++
		}
		b.size[axis] = min((hi-lo)/strides[axis], size[axis]-b.origin[axis])
		boxes, lo = append(boxes, b), lo+b.size.volume()
	}
	return boxes
}
