package language

import (
	"errors"
	"strings"

	"github.com/lockstep-go/lockstep"
)

var bigSharedCases = feature("bigshared",
	entry{"past48KiB", func(t trial) { t.twin("bigShared", bigShared, grid(5*64).fixed(64), zeros[int](5*64)) }},
	entry{"pastTheLimit", func(t trial) {
		words := t.Device.Info().MaxSharedBytes/4 + 1
		p, err := t.Device.Build(t.Ctx, t.source(), lockstep.Define("bigSharedWords", words))
		if err == nil {
			t.Cleanup(p.Close)
			_, err = p.Kernel("bigShared")
		}
		_, byCompiler := errors.AsType[*lockstep.SourceError](err)
		if !byCompiler && !errors.Is(err, lockstep.ErrUnsupported) || !strings.Contains(err.Error(), "shared memory") {
			t.Errorf("asking for %d bytes gives %w, want a refusal that names shared memory", 4*words, err)
		}
	}},
)
