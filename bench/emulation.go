package main

import (
	"context"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// emulations are the columns of the table, each like a family of GPUs.
var emulations = []struct {
	heading string
	emulate backend.Emulation
}{
	{"Subnormals", backend.EmulateSubnormals},
	{"Division", backend.EmulateDivision},
	{"FMA", backend.EmulateFMA},
	{"float64", backend.EmulateFloat64},
	{"Strict math", backend.EmulateStrictMath},
}

// emulation compares kernels with themselves, on an OpenCL GPU or else on PoCL.
func (b *bench) emulation(ctx context.Context) {
	h, z := b.gpuHarness(), b.gpuSizes
	dev, err := b.openCL(backend.GPU, "")
	if b.missing("an OpenCL GPU", err) {
		if dev, err = b.openCL(backend.CPU, poclPlatform); b.missing("PoCL", err) {
			return
		}
		h, z = b.cpuHarness(), b.cpuSizes
	}
	b.paragraph("%s. Each ratio is the speed that is left when one thing is emulated.", describe(dev))
	headings, streams := []string{"Native"}, []*lockstep.Stream{dev.Stream()}
	for _, e := range emulations {
		if b.brief && e.emulate != backend.EmulateSubnormals {
			continue
		}
		emulating, err := lockstep.Open(dev.Info().ID, lockstep.Emulate(e.emulate))
		if b.failed(e.heading, err) {
			return
		}
		b.devices = append(b.devices, emulating)
		headings, streams = append(headings, e.heading), append(streams, emulating.Stream())
	}
	b.kernelTable(z, headings, func(group) func(*workload) ([]string, []series, error) {
		return func(w *workload) (cells []string, ratios []series, err error) {
			sides := make([]side, len(streams))
			for i, s := range streams {
				sides[i] = side{name: headings[i], stream: s, run: w.ours}
			}
			t, err := h.measure(ctx, w, sides...)
			if err != nil {
				return nil, nil, err
			}
			for _, emulated := range t[1:] {
				ratios = append(ratios, t[0].over(emulated))
			}
			return []string{t[0].duration()}, ratios, nil
		}
	})
}
