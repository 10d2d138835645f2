package softfloat

// Equal returns x == y.
func Equal[W Word](x, y W) bool { return rank(x) == rank(y) && ordered(x, y) }

// Less returns x < y.
func Less[W Word](x, y W) bool { return rank(x) < rank(y) && ordered(x, y) }

// LessEqual returns x <= y.
func LessEqual[W Word](x, y W) bool { return rank(x) <= rank(y) && ordered(x, y) }

func ordered[W Word](x, y W) bool { return max(Abs(x), Abs(y)) <= infinity[W]() }

// rank orders floats as unsigned integers, with both zeros in one place.
func rank[W Word](x W) W {
	if x&signBit[W]() != 0 {
		return signBit[W]() - Abs(x)
	}
	return signBit[W]() + x
}
