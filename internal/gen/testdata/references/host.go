package p

const scale = 2

func min(a, b int) int { return 0 }

func (p pair) sum() int { return p.a + p.b }

// No kernel uses this name.
func cap() {}

// want+2 "lockstep:kernel works only in a file named"
//
//lockstep:kernel
func misplaced() {}
