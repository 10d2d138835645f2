package main

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel name=launchEmpty
func empty(t kernel.Thread) {}

//lockstep:kernel name=launchBump
func bump(t kernel.Thread, x []uint32, n uint32) { x[t.X()] += n }

// spin keeps each thread busy for a time that grows with rounds.
//
//lockstep:kernel name=launchSpin
func spin(t kernel.Thread, x []uint32, rounds int) {
	v := x[t.X()]
	for range rounds {
		v = v ^ v>>7 + 1
	}
	x[t.X()] = v
}
