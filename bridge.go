package lockstep

import (
	"context"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

func init() {
	bridge.Queues = func(device any) (*queue.Device, error) {
		d := device.(*Device)
		if err := d.valid(); err != nil {
			return nil, err
		}
		return d.queues, d.gate.Err()
	}
	bridge.Handle = func(stream any, call string) (queue.Handle, error) {
		s := stream.(*Stream)
		if err := s.live(call); err != nil {
			return queue.Handle{}, err
		}
		return s.handle, nil
	}
	bridge.Waiting = func(ctx context.Context, stream any) (queue.Handle, error) { return stream.(*Stream).waiting(ctx) }
	bridge.View = func(buffer any) *memory.View {
		if b, ok := buffer.(AnyBuffer); ok {
			return b.view()
		}
		return nil
	}
	bridge.Bytes = func(device any, v *memory.View) any {
		b := &Buffer[byte]{dev: device.(*Device)}
		b.v.Derive(v, 0, v.Size())
		return b
	}
	bridge.ExactUnits = func(stream any, units backend.Features) backend.Features {
		s := stream.(*Stream)
		if s.Device().validWith(s.handle.Context) != nil {
			return 0
		}
		return s.dev.programs.ExactUnits(s.handle.Context, units)
	}
	bridge.TakeTurns = func(pick func(string) (string, int)) any { return OpenOption(func(c *config) { c.pick = pick }) }
	bridge.OnGL = func(gl backend.GLContext) any { return OpenOption(func(c *config) { c.gl = gl }) }
}
