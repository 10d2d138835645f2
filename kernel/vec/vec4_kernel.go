package vec

import "github.com/lockstep-go/lockstep/kernel"

// Vec4 is a vector of four numbers.
type Vec4[T Number] struct{ X, Y, Z, W T }

// V4 returns the vector with the given components.
func V4[T Number](x, y, z, w T) Vec4[T] { return Vec4[T]{x, y, z, w} }

// Add returns v + w.
func (v Vec4[T]) Add(w Vec4[T]) Vec4[T] { return Vec4[T]{v.X + w.X, v.Y + w.Y, v.Z + w.Z, v.W + w.W} }

// Sub returns v - w.
func (v Vec4[T]) Sub(w Vec4[T]) Vec4[T] { return Vec4[T]{v.X - w.X, v.Y - w.Y, v.Z - w.Z, v.W - w.W} }

// Mul returns the products of the components.
func (v Vec4[T]) Mul(w Vec4[T]) Vec4[T] {
	return Vec4[T]{times(v.X, w.X), times(v.Y, w.Y), times(v.Z, w.Z), times(v.W, w.W)}
}

// Div returns the quotients of the components.
func (v Vec4[T]) Div(w Vec4[T]) Vec4[T] {
	return Vec4[T]{over(v.X, w.X), over(v.Y, w.Y), over(v.Z, w.Z), over(v.W, w.W)}
}

// Scale returns v times s.
func (v Vec4[T]) Scale(s T) Vec4[T] {
	return Vec4[T]{times(v.X, s), times(v.Y, s), times(v.Z, s), times(v.W, s)}
}

// Neg returns -v.
func (v Vec4[T]) Neg() Vec4[T] { return Vec4[T]{-v.X, -v.Y, -v.Z, -v.W} }

// Min returns the lesser of each pair of components.
func (v Vec4[T]) Min(w Vec4[T]) Vec4[T] {
	return Vec4[T]{min(v.X, w.X), min(v.Y, w.Y), min(v.Z, w.Z), min(v.W, w.W)}
}

// Max returns the greater of each pair of components.
func (v Vec4[T]) Max(w Vec4[T]) Vec4[T] {
	return Vec4[T]{max(v.X, w.X), max(v.Y, w.Y), max(v.Z, w.Z), max(v.W, w.W)}
}

// Dot returns the dot product of v and w.
func (v Vec4[T]) Dot(w Vec4[T]) T {
	return times(v.X, w.X) + times(v.Y, w.Y) + times(v.Z, w.Z) + times(v.W, w.W)
}

// Length4D returns the square root of v.Dot(v).
func Length4D[F kernel.Float](v Vec4[F]) F { return kernel.Sqrt(v.Dot(v)) }

// Normalize4D divides each component of v by its length.
func Normalize4D[F kernel.Float](v Vec4[F]) Vec4[F] {
	n := Length4D(v)
	return v.Div(V4(n, n, n, n))
}
