package kernel

// The shape of a product of tiles: a [TileA] of TileRows × TileTerms, times a [TileB]
// of TileTerms × TileCols, is added to a [TileC] of TileRows × TileCols.
const (
	TileRows  = 16
	TileCols  = 8
	TileTerms = 8
)

// TileFactor is the set of elements of a [TileA] or a [TileB]. An [Int8x4] holds four
// neighbours along k, so a product of such tiles takes 32 int8s of each row and column.
type TileFactor interface{ float64 | Int8x4 }

// TileSum is the set of elements of a [TileC].
type TileSum interface{ float64 | int32 }

// A TileA is the left factor of a product. Like the other tiles, it is held by a whole
// subgroup: each thread's value is its own part. The zero value is a tile of zeros.
type TileA[T TileFactor] struct{ part [4]T }

// A TileB is the right factor of a product.
type TileB[T TileFactor] struct{ part [2]T }

// A TileC holds the sums of a product.
type TileC[T TileSum] struct{ part [4]T }

// LoadTileA returns the tile whose element (i, k) is at(i, k), such as a [View2.At].
// The threads of a subgroup share the calls, one for each element.
func LoadTileA[T TileFactor](t Thread, at func(i, k int) T) TileA[T] {
	i, k := t.Lane()>>2, t.Lane()&3
	return TileA[T]{[4]T{at(i, k), at(i+8, k), at(i, k+4), at(i+8, k+4)}}
}

// LoadTileB is like [LoadTileA], for the elements (k, j) of a right factor.
func LoadTileB[T TileFactor](t Thread, at func(k, j int) T) TileB[T] {
	k, j := t.Lane()&3, t.Lane()>>2
	return TileB[T]{[2]T{at(k, j), at(k+4, j)}}
}

// LoadTileC is like [LoadTileA], for the sums (i, j).
func LoadTileC[T TileSum](t Thread, at func(i, j int) T) TileC[T] {
	i, j := t.Lane()>>2, t.Lane()&3*2
	return TileC[T]{[4]T{at(i, j), at(i, j+1), at(i+8, j), at(i+8, j+1)}}
}

// Store passes each element to set, such as a [View2.Set]. The threads of a subgroup
// share the calls, and each gets the elements that it would load.
func (c TileC[T]) Store(t Thread, set func(i, j int, x T)) {
	i, j := t.Lane()>>2, t.Lane()&3*2
	set(i, j, c.part[0])
	set(i, j+1, c.part[1])
	set(i+8, j, c.part[2])
	set(i+8, j+1, c.part[3])
}

// Combine returns the tile of f(c(i, j), d(i, j)).
func (c TileC[T]) Combine(d TileC[T], f func(x, y T) T) TileC[T] {
	return TileC[T]{[4]T{f(c.part[0], d.part[0]), f(c.part[1], d.part[1]), f(c.part[2], d.part[2]), f(c.part[3], d.part[3])}}
}
