package language

import "github.com/lockstep-go/lockstep"

var defineCases = feature("define",
	entry{"asWritten", func(t trial) {
		t.twin("specialised", specialised, grid(13, 3).fixed(tileSide, 2), zeros[[4]float32](13*3))
	}},
	entry{"overridden", func(t trial) {
		checkSpecialised(t, 7, 0.1, true,
			lockstep.Define("tileSide", 7), lockstep.Define("tileGain", 0.1), lockstep.Define("mirrored", true))
	}},
	entry{"deviceDefaults", func(t trial) {
		t.MoveTo(t.Reopen(lockstep.Defaults(lockstep.Define("tileSide", 3), lockstep.Define("tileGain", 9), lockstep.Define("Unmatched", 1))))
		checkSpecialised(t, 3, -2, mirrored, lockstep.Define("tileGain", -2))
	}},
)

// checkSpecialised checks that a build with opts has the given constants.
func checkSpecialised(t trial, side int, gain float32, mirror bool, opts ...lockstep.BuildOption) {
	const width, height = 13, 3
	want := tabulate(width*height, func(i int) [4]float32 {
		x := i % width
		if mirror {
			x += side - 1 - 2*(x%side)
		}
		return [4]float32{float32(side*side + 1), float32(2 * side), float32(x) * gain, float32(side / 2)}
	})
	p, err := t.Device.Build(t.Ctx, t.source(), opts...)
	t.Must(err)
	t.Cleanup(p.Close)
	t.start(t.Kernel(p, "specialised"), grid(width, height), yields(want...))()
}
