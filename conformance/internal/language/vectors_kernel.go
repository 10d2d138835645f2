package language

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

type vector[V, T any] interface {
	Add(V) V
	Sub(V) V
	Mul(V) V
	Div(V) V
	Min(V) V
	Max(V) V
	Scale(T) V
	Neg() V
	Dot(V) T
}

type vectorOps[V, T any] struct {
	Add, Sub, Mul, Div, Min, Max, Scale, Neg V
	Dot                                      T
}

func operateVectors[V vector[V, T], T any](a, b V, s T) vectorOps[V, T] {
	return vectorOps[V, T]{a.Add(b), a.Sub(b), a.Mul(b), a.Div(b), a.Min(b), a.Max(b), a.Scale(s), a.Neg(), a.Dot(b)}
}

type vectorResults[T vec.Number] struct {
	Two   vectorOps[vec.Vec2[T], T]
	Three vectorOps[vec.Vec3[T], T]
	Four  vectorOps[vec.Vec4[T], T]
	Cross vec.Vec3[T]
}

// vectors has 3-vectors in buffers and as an argument, where OpenCL's would take the room of four.
//
//lockstep:kernel types=float32 types=int16
func vectors[T vec.Number](t kernel.Thread, in []vec.Vec3[T], b vec.Vec3[T], s T, out []vectorResults[T]) {
	a := in[t.X()]
	out[t.X()] = vectorResults[T]{
		operateVectors(vec.V2(a.X, a.Y), vec.V2(b.Y, b.Z), s),
		operateVectors(a, b, s),
		operateVectors(vec.V4(a.X, a.Y, a.Z, s), vec.V4(b.X, b.Y, b.Z, b.X), s),
		a.Cross(b),
	}
}

type normalized struct {
	Lengths [3]float32
	Two     vec.Vec2[float32]
	Three   vec.Vec3[float32]
	Four    vec.Vec4[float32]
}

//lockstep:kernel
func lengths(t kernel.Thread, in []vec.Vec3[float32], out []normalized) {
	a := in[t.X()]
	two, four := vec.V2(a.X, a.Z), vec.V4(a.X, a.Y, a.Z, 0.3)
	out[t.X()] = normalized{
		[3]float32{vec.Length2D(two), vec.Length3D(a), vec.Length4D(four)},
		vec.Normalize2D(two), vec.Normalize3D(a), vec.Normalize4D(four),
	}
}
