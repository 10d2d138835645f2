package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const tileSide = 4

//lockstep:const
const tileGain float32 = 0.5

//lockstep:const
const mirrored = false

const cellCount = tileSide*tileSide + 1

//lockstep:kernel group=tileSide,2
func specialised(t kernel.Thread, out [][4]float32) {
	var cells [cellCount]int8
	row := kernel.Shared[[tileSide]float32](t)
	if t.LocalY() == 0 {
		row[t.LocalX()] = float32(t.X()) * tileGain
	}
	t.Barrier()
	from := t.LocalX()
	if mirrored {
		from = tileSide - 1 - from
	}
	if t.InGrid() {
		out[place(t)] = [4]float32{float32(len(cells)), float32(t.GroupSize()), row[from], tileSide / 2}
	}
}
