package vec

import "github.com/lockstep-go/lockstep/kernel"

// Vec3 is a vector of three numbers.
type Vec3[T Number] struct{ X, Y, Z T }

// V3 returns the vector with the given components.
func V3[T Number](x, y, z T) Vec3[T] { return Vec3[T]{x, y, z} }

// Add returns v + w.
func (v Vec3[T]) Add(w Vec3[T]) Vec3[T] { return Vec3[T]{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec3[T]) Sub(w Vec3[T]) Vec3[T] { return Vec3[T]{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Mul returns the products of the components.
func (v Vec3[T]) Mul(w Vec3[T]) Vec3[T] {
	return Vec3[T]{times(v.X, w.X), times(v.Y, w.Y), times(v.Z, w.Z)}
}

// Div returns the quotients of the components.
func (v Vec3[T]) Div(w Vec3[T]) Vec3[T] {
	return Vec3[T]{over(v.X, w.X), over(v.Y, w.Y), over(v.Z, w.Z)}
}

// Scale returns v times s.
func (v Vec3[T]) Scale(s T) Vec3[T] { return Vec3[T]{times(v.X, s), times(v.Y, s), times(v.Z, s)} }

// Neg returns -v.
func (v Vec3[T]) Neg() Vec3[T] { return Vec3[T]{-v.X, -v.Y, -v.Z} }

// Min returns the lesser of each pair of components.
func (v Vec3[T]) Min(w Vec3[T]) Vec3[T] { return Vec3[T]{min(v.X, w.X), min(v.Y, w.Y), min(v.Z, w.Z)} }

// Max returns the greater of each pair of components.
func (v Vec3[T]) Max(w Vec3[T]) Vec3[T] { return Vec3[T]{max(v.X, w.X), max(v.Y, w.Y), max(v.Z, w.Z)} }

// Dot returns the dot product of v and w.
func (v Vec3[T]) Dot(w Vec3[T]) T { return times(v.X, w.X) + times(v.Y, w.Y) + times(v.Z, w.Z) }

// Cross returns the cross product of v and w.
func (v Vec3[T]) Cross(w Vec3[T]) Vec3[T] {
	return Vec3[T]{times(v.Y, w.Z) - times(v.Z, w.Y), times(v.Z, w.X) - times(v.X, w.Z), times(v.X, w.Y) - times(v.Y, w.X)}
}

// Length3D returns the square root of v.Dot(v).
func Length3D[F kernel.Float](v Vec3[F]) F { return kernel.Sqrt(v.Dot(v)) }

// Normalize3D divides each component of v by its length.
func Normalize3D[F kernel.Float](v Vec3[F]) Vec3[F] {
	n := Length3D(v)
	return v.Div(V3(n, n, n))
}
