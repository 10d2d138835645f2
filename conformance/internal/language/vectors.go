package language

import "github.com/lockstep-go/lockstep/kernel/vec"

var vectorCases = feature("vectors",
	vectorCase(fractions), vectorCase(noisy[int16]),
	entry{"lengths", func(t trial) {
		in := inThrees(append(fractions(3*threads), floatEdges[float32]()...))
		t.twin("lengths", lengths, grid(len(in)), given(in), zeros[normalized](len(in)))
	}},
)

func vectorCase[T vec.Number](values func(n int) []T) entry {
	return generic[T]("vectors", func(t trial, name string) {
		t.twin(name, vectors[T], grid(threads),
			given(inThrees(values(3*threads))), vec.V3[T](3, 77, 101), T(7), zeros[vectorResults[T]](threads))
	})
}

func inThrees[T vec.Number](s []T) []vec.Vec3[T] {
	return tabulate(len(s)/3, func(i int) vec.Vec3[T] { return vec.V3(s[3*i], s[3*i+1], s[3*i+2]) })
}
