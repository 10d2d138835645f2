package opencl

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
)

// claimedEmulations returns what a device needs by its own account. An fma must round once
// even where the driver does it in software, so that is left to the probe.
func claimedEmulations(floatConfig int, has backend.Features) (e backend.Emulation) {
	for emulation, needless := range map[backend.Emulation]bool{
		backend.EmulateSubnormals: floatConfig&fpDenorm != 0,
		backend.EmulateDivision:   floatConfig&fpExactDivide != 0,
		backend.EmulateFloat32:    floatConfig&fpInfNaN != 0 && floatConfig&fpRoundToNearest != 0,
		backend.EmulateFloat64:    has&backend.Float64 != 0,
		backend.EmulateAtomic64:   has&backend.Atomic64 != 0,
	} {
		if !needless {
			e |= emulation
		}
	}
	return e
}

// describeEmulations makes info that of the device with the emulations e.
func (hw *hardware) describeEmulations(info *backend.DeviceInfo, e backend.Emulation) {
	if info.Emulated = e; e&backend.EmulateFloat64 != 0 {
		info.Has &^= backend.Float64
	}
	if e&backend.EmulateAtomic64 != 0 {
		info.Has &^= backend.Atomic64
	}
	// The commonest operations in integers cost any GPU its lead over the CPU. One that shares
	// the CPU's memory has too small a lead to pay for subnormals or float64 either.
	costly := backend.EmulateFloat32 | backend.EmulateFMA
	if hw.integrated {
		costly |= backend.EmulateSubnormals | backend.EmulateFloat64 | backend.EmulateStrictMath
	}
	if info.Slow = ""; e&costly != 0 {
		info.Slow = fmt.Sprintf("it emulates %s, and so is likely to be slower than the CPU", e&costly)
	}
}

// emulations returns all that Go kernels need on d. Its first call in a process runs the
// probe. That must come before any cache is searched, since it decides the kernels' text.
func (d *device) emulations() (backend.Emulation, error) {
	d.probed.Lock()
	defer d.probed.Unlock()
	if e, ok := d.probed.results[d.forced]; ok {
		return e, nil
	}
	e, err := d.probeWhatBuilds(d.info.Emulated|d.forced, func(text string) string { return text })
	if err != nil {
		return 0, fmt.Errorf("probing the device's arithmetic: %w", err)
	}
	if d.probed.results == nil {
		d.probed.results = map[backend.Emulation]backend.Emulation{}
	}
	d.probed.results[d.forced] = e
	return e, nil
}

func (d *device) Probe(info *backend.DeviceInfo) {
	if info.Unfit != "" {
		return
	}
	if e, err := d.emulations(); err != nil {
		info.Unfit = err.Error()
	} else {
		d.describeEmulations(info, e)
	}
}
