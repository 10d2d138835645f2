package vec

import "github.com/lockstep-go/lockstep/kernel"

// Vec2 is a vector of two numbers.
type Vec2[T Number] struct{ X, Y T }

// V2 returns the vector with the given components.
func V2[T Number](x, y T) Vec2[T] { return Vec2[T]{x, y} }

// Add returns v + w.
func (v Vec2[T]) Add(w Vec2[T]) Vec2[T] { return Vec2[T]{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec2[T]) Sub(w Vec2[T]) Vec2[T] { return Vec2[T]{v.X - w.X, v.Y - w.Y} }

// Mul returns the products of the components.
func (v Vec2[T]) Mul(w Vec2[T]) Vec2[T] { return Vec2[T]{times(v.X, w.X), times(v.Y, w.Y)} }

// Div returns the quotients of the components.
func (v Vec2[T]) Div(w Vec2[T]) Vec2[T] { return Vec2[T]{over(v.X, w.X), over(v.Y, w.Y)} }

// Scale returns v times s.
func (v Vec2[T]) Scale(s T) Vec2[T] { return Vec2[T]{times(v.X, s), times(v.Y, s)} }

// Neg returns -v.
func (v Vec2[T]) Neg() Vec2[T] { return Vec2[T]{-v.X, -v.Y} }

// Min returns the lesser of each pair of components.
func (v Vec2[T]) Min(w Vec2[T]) Vec2[T] { return Vec2[T]{min(v.X, w.X), min(v.Y, w.Y)} }

// Max returns the greater of each pair of components.
func (v Vec2[T]) Max(w Vec2[T]) Vec2[T] { return Vec2[T]{max(v.X, w.X), max(v.Y, w.Y)} }

// Dot returns the dot product of v and w.
func (v Vec2[T]) Dot(w Vec2[T]) T { return times(v.X, w.X) + times(v.Y, w.Y) }

// Length2D returns the square root of v.Dot(v).
func Length2D[F kernel.Float](v Vec2[F]) F { return kernel.Sqrt(v.Dot(v)) }

// Normalize2D divides each component of v by its length.
func Normalize2D[F kernel.Float](v Vec2[F]) Vec2[F] {
	n := Length2D(v)
	return v.Div(V2(n, n))
}
