package driver

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel name=launchEmpty
func empty(t kernel.Thread) {}

// spin keeps one thread busy for a time that grows with rounds.
//
//lockstep:kernel name=launchSpin
func spin(t kernel.Thread, x []uint32, rounds int) {
	v := x[0]
	for range rounds {
		v = v ^ v>>7 + 1
	}
	x[0] = v
}
