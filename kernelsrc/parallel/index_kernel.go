package parallel

// An Index is the type of offsets, and of the positions that a function finds.
type Index interface {
	~int32 | ~int64 | ~int | ~uint32 | ~uint64 | ~uint
}

// indexes is a buffer of any Index, so that no kernel is built once for each. At least
// one of the slices is empty.
type indexes struct {
	narrow []uint32
	wide   []int
}

// set does nothing if both slices are empty, which stands for a result that is not wanted.
func (x indexes) set(i, v int) {
	if len(x.wide) > 0 {
		x.wide[i] = v
	} else if len(x.narrow) > 0 {
		x.narrow[i] = uint32(v)
	}
}

func (x indexes) at(i int) int {
	if len(x.wide) > 0 {
		return x.wide[i]
	}
	return int(x.narrow[i])
}

func (x indexes) len() int { return len(x.narrow) + len(x.wide) }
