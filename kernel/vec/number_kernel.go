package vec

// Number is the set of types that a vector can hold.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64
}

// times is a*b. The conversion keeps the Go compiler from fusing it into a sum.
func times[T Number](a, b T) T { return T(a * b) }

// over is a/b, which the Go compiler may turn into a product.
func over[T Number](a, b T) T { return T(a / b) }
