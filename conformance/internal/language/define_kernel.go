package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const Side = 4

//lockstep:const
const Gain float32 = 0.5

//lockstep:const
const Mirror = false

const cellCount = Side*Side + 1

//lockstep:kernel group=Side,2
func specialised(t kernel.Thread, out [][4]float32) {
	var cells [cellCount]int8
	row := kernel.Shared[[Side]float32](t)
	if t.LocalY() == 0 {
		row[t.LocalX()] = float32(t.X()) * Gain
	}
	t.Barrier()
	from := t.LocalX()
	if Mirror {
		from = Side - 1 - from
	}
	if t.InGrid() {
		out[place(t)] = [4]float32{float32(len(cells)), float32(t.GroupSize()), row[from], Side / 2}
	}
}
