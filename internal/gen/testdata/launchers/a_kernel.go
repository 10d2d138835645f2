package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func fill(t kernel.Thread) {} // want "Fill, which is declared at host.go:5"

//lockstep:kernel name=Twin
func one(t kernel.Thread) {}

//lockstep:kernel name=Twin
func two(t kernel.Thread) {} // want "Twin, which is taken"

//lockstep:kernel name=copy
func three(t kernel.Thread) {} // want "copy, which is taken"

//lockstep:kernel name=rand
func four(t kernel.Thread) {} // want "rand, which is taken"

//lockstep:kernel
func lonely[T interface{ get() int }](t kernel.Thread, x []T) {} // want "no numeric type fits T"

type inner struct{ n int }

func (i inner) get() int { return i.n }

type outer struct{ inner }
