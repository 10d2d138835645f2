package language

import "github.com/lockstep-go/lockstep/kernel"

type point struct{ X, Y int32 }

func (p point) moved(d int32) point {
	p.X += d
	return p
}

func (p *point) transpose() { p.X, p.Y = p.Y, p.X }

func (p point) key() int { return int(p.X)<<32 + int(p.Y) }

type sprite struct {
	point
	Alive  bool
	Colour [3]uint8
	Path   [2]point
}

//lockstep:kernel
func structValues(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a := sprite{point: point{Y: int32(x)}, Colour: [3]uint8{1: uint8(x)}}
		b := a
		b.transpose()
		b.Path[x%2] = a.moved(5)
		b.Path[x%3/2].transpose()
		r[0], r[1], r[2], r[3] = a.key(), b.key(), b.Path[0].key(), b.Path[1].key()
		if x%3 == 0 {
			a = b
		}
		a.Colour[x%3] += uint8(x % 2)
		r[4], r[5] = bit(a == b), bit(a.point != point{7, 0})
		type twin struct{ X, Y int32 }
		r[6] = int(twin(b.point).X)
		nan := float32(x%2) / float32(x%2)
		f := struct {
			v float32
			_ int
		}{v: nan}
		g := f
		r[7], r[8] = bit(f == g), bit(struct{ v float32 }{-float32(x % 2)} == struct{ v float32 }{})
		view := struct {
			s []int
			p *int
		}{in[x%5:], &r[9]}
		*view.p = view.s[1]
		var nothing struct{}
		r[10] = bit(nothing == struct{}{})
		return r
	})
}

// A particle has a field of every size and alignment, with padding between.
type particle struct {
	Kind  int8
	Mass  float64
	Tag   uint16
	At    [3]float32
	Alive bool
	Owner struct {
		Team uint8
		ID   int
	}
	Spin  complex64
	None  struct{}
	Count int16
}

//lockstep:kernel
func structBuffers(t kernel.Thread, in, whole, fields []particle, rgb [][3]uint8, xyz []struct{ X, Y, Z float32 }) {
	i := t.X()
	p := in[len(in)-1-i]
	p.Kind--
	p.At[i%3] = float32(p.Mass)
	p.Owner.ID += int(p.Tag)
	whole[i] = p
	if f := &fields[i]; p.Alive {
		f.Owner.Team, f.Count, f.Spin = uint8(p.Kind), p.Count, p.Spin
	} else {
		f.Alive, f.At = true, in[0].At
	}
	rgb[i] = [3]uint8{rgb[i][2], rgb[i][0], uint8(p.Tag)}
	xyz[i].X, xyz[i].Z = xyz[i].Z, p.At[1]
}

type arguments struct {
	A int8
	P particle
	B bool
	C [5]uint16
	D float32
	E complex128
	F [40]point
	G uint8
}

//lockstep:kernel
func structArguments(t kernel.Thread, a int8, p particle, b bool, c [5]uint16, _ struct{}, d float32,
	e complex128, f [40]point, out []arguments, g uint8,
) {
	c[0], f[0] = c[t.X()%5], f[t.X()]
	out[t.X()] = arguments{a, p, b, c, d, e, f, g}
}
