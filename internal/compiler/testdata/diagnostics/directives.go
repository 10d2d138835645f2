package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func /*ERROR "must be a kernel.Thread"*/noThread(x []int) {}

//lockstep:kernel
func result(t kernel.Thread) /*ERROR "returns nothing"*/int { return 0 }

type T struct{}

//lockstep:kernel
func (T) /*ERROR "named function"*/method(t kernel.Thread) {}

// ERROR "warm=cpu, warm=gpu or warm=matrix"
//lockstep:kernel warm=cuda
func tepid(t kernel.Thread) {}

// ERROR "a number from 32 to 255"
//lockstep:kernel registers=256
func greedy(t kernel.Thread) {}

// ERROR "the options are"
//lockstep:kernel grop=4
func typo(t kernel.Thread) {}

// ERROR "without spaces"
//lockstep:kernel group=4,
func spaced(t kernel.Thread) {}

// ERROR "4096 threads"
//lockstep:kernel group=64,64
func crowded(t kernel.Thread) {}

// ERROR "undefined: Tile"
//lockstep:kernel group=Tile
func undefined(t kernel.Thread) {}

// ERROR "Go identifier"
//lockstep:kernel name=A(){};func
func injected(t kernel.Thread) {}

// ERROR "does not satisfy"
//lockstep:kernel types=T
func generic[F kernel.Float](t kernel.Thread) {}

// ERROR "no space after the slashes"
// lockstep:kernel
func spacedOut(t kernel.Thread) {}

// ERROR "directly above a function"
//lockstep:kernel

// ERROR "unknown directive"
//lockstep:kernal
func misspelt(t kernel.Thread) {}

// ERROR "above a package-level constant"
//lockstep:const
var v int

//lockstep:const
const /*ERROR "parameter type of kernel sized"*/Width = 4

const area = Width * Width

type Patch [area]byte

//lockstep:kernel
func sized(t kernel.Thread, x []Patch) {}
