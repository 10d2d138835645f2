package launch

import (
	"reflect"
	"runtime"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// launchPrinting launches k with a print buffer of its own, and sends for it.
func (k *Kernel) launchPrinting(h queue.Handle, shape *Shape, p *geometry, c *Call) error {
	if h.Capture != nil {
		return k.capturePrinting(h, *shape, *p, c)
	}
	out, host := new(memory.View), new(memory.View)
	if err := h.Alloc(out, report.PrintBytes); err != nil {
		return err
	}
	defer out.Close()
	if err := h.Stage(host, report.PrintBytes); err != nil {
		return err
	}
	c.AddBuffer(reflect.TypeFor[uint64](), out)

	err := transfer.Zero(h, out)
	if err == nil {
		err = k.prepare(&h, shape, p, c)
	}
	if err == nil {
		err = h.Submit(&c.command)
	}
	runtime.KeepAlive(k) // its code may be freed with it
	if err == nil {
		dev, sig := k.dev, k.sig
		err = h.Submit(&queue.Command{
			Name: "println", Work: queue.Read{Dst: host, Src: out}, Staged: host.Size(),
			Accesses: []queue.Access{{View: out}, {View: host}},
			Retired: func(*poison.Cause) {
				dev.print(sig, host.Bytes())
				host.Close()
			},
		})
	}
	if err != nil {
		host.Close()
	}
	return err
}

// capturePrinting leaves the launch to each replay, which needs its own print buffer.
func (k *Kernel) capturePrinting(h queue.Handle, shape Shape, p geometry, c *Call) error {
	args := c.clone()
	if err := k.prepare(&h, &shape, new(geometry), c); err != nil {
		return err
	}
	c.command.Work = queue.Deferred(func(h queue.Handle) error {
		p := p
		return k.launchPrinting(h, &shape, &p, args.clone())
	})
	return h.Submit(&c.command)
}

// print writes the text that one launch of a kernel left in its print buffer.
func (d *Device) print(sig *backend.Signature, buffer []byte) {
	text := report.DecodePrints(sig, buffer)
	if len(text) == 0 {
		return
	}
	d.printing.Lock()
	defer d.printing.Unlock()
	if _, err := d.Output.Write(text); err != nil {
		d.Log.Warn("writing a kernel's output", "kernel", sig.Name, "error", err)
	}
}
