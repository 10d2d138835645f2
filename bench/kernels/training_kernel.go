package kernels

import "github.com/lockstep-go/lockstep/kernel"

// layerNorm gives each row of src a mean of 0 and a variance of 1, and then scales
// and shifts it. A subgroup takes a row, so the grid is 32 by rows. After llm.c.
//
//lockstep:kernel group=32,4
func layerNorm(t kernel.Thread, dst, src, scale, shift []float32, channels int) {
	add := func(a, b float32) float32 { return a + b }
	in, out := src[t.Y()*channels:][:channels], dst[t.Y()*channels:][:channels]
	var sum, squares float32
	for c := t.Lane(); c < channels; c += 32 {
		sum += in[c]
	}
	mean := kernel.Reduce(t, sum, add) / float32(channels)
	for c := t.Lane(); c < channels; c += 32 {
		d := in[c] - mean
		squares += d * d
	}
	inverse := 1 / kernel.Sqrt(kernel.Reduce(t, squares, add)/float32(channels)+1e-5)
	for c := t.Lane(); c < channels; c += 32 {
		out[c] = (in[c]-mean)*inverse*scale[c] + shift[c]
	}
}

// adamW takes a step of that optimiser, on float16 weights and gradients with
// float32 moments. After llm.c.
//
//lockstep:kernel
func adamW(t kernel.Thread, weights, gradients []kernel.Float16, m, v []float32, rate, decay float32) {
	i := t.X()
	w, g := weights[i].Float32(), gradients[i].Float32()
	m[i] = 0.9*m[i] + 0.1*g
	v[i] = 0.999*v[i] + 0.001*g*g
	weights[i] = kernel.ToFloat16(w - rate*(m[i]/(kernel.Sqrt(v[i])+1e-8)+decay*w))
}
