package main

import "github.com/lockstep-go/lockstep/kernel"

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// nearest labels each point with the nearest centre. Both have a row for each.
//
//lockstep:kernel
func nearest(t kernel.Thread, labels []int32, points, centres kernel.View2[float32]) {
	p := points.Row(t.X())
	var least float32
	var label int32
	for c := range centres.Len(0) {
		var distance float32
		for d := range p.Len() {
			x := p.At(d) - centres.At(c, d)
			distance += x * x
		}
		if c == 0 || distance < least {
			least, label = distance, int32(c)
		}
	}
	labels[t.X()] = label
}
