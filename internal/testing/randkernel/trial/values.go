package trial

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
)

// A scalar is a number or bool inside an element. A complex number is two.
type scalar struct {
	kind         reflect.Kind
	offset, size int
}

func scalars(t reflect.Type, offset int) []scalar {
	var all []scalar
	switch size := int(t.Size()); t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				all = append(all, scalars(f.Type, offset+int(f.Offset))...)
			}
		}
	case reflect.Array:
		for i := range t.Len() {
			all = append(all, scalars(t.Elem(), offset+i*int(t.Elem().Size()))...)
		}
	case reflect.Complex64:
		all = scalars(reflect.TypeFor[[2]float32](), offset)
	case reflect.Complex128:
		all = scalars(reflect.TypeFor[[2]float64](), offset)
	default:
		all = []scalar{{t.Kind(), offset, size}}
	}
	return all
}

// rewrite replaces the bits of each scalar in a slice, and sets each byte of
// padding to pad.
func rewrite(slice reflect.Value, pad byte, f func(s scalar, bits uint64) uint64) {
	t := slice.Type().Elem()
	layout, elem := scalars(t, 0), make([]byte, t.Size())
	for i := range elem {
		elem[i] = pad
	}
	for rest := bytesOf(slice); len(rest) > 0; rest = rest[copy(rest, elem):] {
		for _, s := range layout {
			var word [8]byte
			copy(word[:s.size], rest[s.offset:])
			binary.LittleEndian.PutUint64(word[:], f(s, binary.LittleEndian.Uint64(word[:])))
			copy(elem[s.offset:], word[:s.size])
		}
	}
}

// Canonicalize gives a slice the NaNs and padding that a kernel stores.
func Canonicalize(slice reflect.Value) {
	rewrite(slice, 0, func(s scalar, bits uint64) uint64 {
		switch {
		case s.kind == reflect.Float32 && bits&math.MaxInt32 > 0x7f800000:
			return 0x7fc00000
		case s.kind == reflect.Float64 && math.IsNaN(math.Float64frombits(bits)):
			return 0x7ff8000000000000
		default:
			return bits
		}
	})
}

func fill(r *rand.Rand, slice reflect.Value) {
	rewrite(slice, 0xa5, func(s scalar, _ uint64) uint64 {
		switch {
		case s.kind == reflect.Bool:
			return r.Uint64N(2)
		case s.kind != reflect.Float32 && s.kind != reflect.Float64:
			return Integer(r, 8*s.size)
		case r.IntN(60) == 0: // a NaN with any sign and payload
			return r.Uint64() | map[int]uint64{4: 0x7f800001, 8: 0x7ff0000000000001}[s.size]
		case s.size == 4:
			return uint64(math.Float32bits(float32(Float(r, 32))))
		default:
			return math.Float64bits(Float(r, 64))
		}
	})
}

// Edge returns a number at which integers of some type up to the given width
// wrap, or stop fitting in a float.
func Edge(r *rand.Rand, width int) uint64 {
	powers := []int{7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 63, 63, 64}
	for powers[len(powers)-1] > width {
		powers = powers[:len(powers)-1]
	}
	// The larger of two draws favours the edges of the type itself.
	edge := uint64(1) << powers[max(r.IntN(len(powers)), r.IntN(len(powers)))]
	if r.IntN(3) == 0 {
		return -edge
	}
	return edge
}

// Integer returns a number, often an awkward one, in its low width bits.
func Integer(r *rand.Rand, width int) uint64 {
	switch r.IntN(8) {
	case 0, 1:
		return r.Uint64N(16) - 3
	case 2:
		return Edge(r, width) + r.Uint64N(3) - 1
	case 3, 4:
		return uint64(int64(r.Uint64()) >> (64 - width + r.IntN(width-4)))
	default:
		return r.Uint64()
	}
}

// Float returns a number other than NaN for a float of the given width. Most
// are of like size, so that a sum depends on every term.
func Float(r *rand.Rand, width int) float64 {
	least, most := math.SmallestNonzeroFloat64, math.MaxFloat64
	if width == 32 {
		least, most = math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	x := 1 + r.Float64()
	switch r.IntN(32) {
	case 0:
		x = []float64{0, 0, math.Inf(1), least, most, 0.5 - 0x1p-54, 0.5 - 0x1p-25, 65520}[r.IntN(8)]
	case 1:
		x = math.Ldexp(x, r.IntN(70)) * least // subnormal, or nearly
	case 2:
		x = float64(Edge(r, 64)>>1)*2 + float64(r.IntN(5)-2)/2
	case 3:
		x = math.Ldexp(x, r.IntN(140)-70)
	case 4, 5, 6, 7, 8:
		x = float64(1+r.IntN(24)) / 4
	default:
		x = math.Ldexp(x, r.IntN(10)-3)
	}
	if r.IntN(5) < 2 {
		return -x
	}
	return x
}
