package launch

import (
	"cmp"
	"reflect"
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

func (k *Kernel) nativeSignature() backend.Signature {
	sig := backend.Signature{Name: k.name, Symbol: k.name, Group: k.info.Group, UsesGroups: true}
	for i, p := range k.info.Params {
		buffer := p.Kind == backend.BufferParam
		sig.Params = append(sig.Params, backend.Param{
			Name: p.Name, Type: p.Type, Position: i + 1, Layout: p.Layout, Size: p.Size,
			Buffer: buffer, Reads: buffer, Writes: buffer && !p.ReadOnly,
		})
	}
	return sig
}

// takesParam reports whether an argument of a native kernel has a parameter.
func (k *Kernel) takesParam(t argType) bool {
	return t != localType || k.code.Language == backend.OpenCLC
}

func (k *Kernel) checkNativeTypes(types []argType) error {
	var taken []int
	size := 0
	for i, t := range types {
		if t.typ.Size() == 0 {
			return errs.Argument(i+1, "", errs.Invalid("%s has no size", t))
		}
		if t.rank > 0 {
			return errs.Argument(i+1, "", errs.Invalid("only a Go kernel takes %s: pass its buffer and sizes", t))
		}
		if k.takesParam(t) {
			taken = append(taken, i)
			size += passedSize(t)
		}
	}
	if size > k.dev.Info.MaxArgBytes {
		return errs.Unsupported("%d bytes of arguments, and %s takes %d", size, k.dev.Info.ID, k.dev.Info.MaxArgBytes)
	}
	if !k.info.ParamsKnown {
		return nil
	}
	if len(taken) != len(k.info.Params) {
		return errs.Invalid("%d arguments for %d parameters", len(taken), len(k.info.Params))
	}
	for n, i := range taken {
		if p := k.info.Params[n]; !accepts(p, types[i]) {
			return errs.Argument(i+1, p.Name, errs.Invalid("want %s, got %s", describe(p), types[i]))
		}
	}
	return nil
}

func passedSize(t argType) int {
	if t.buffer {
		return 8
	}
	return int(t.typ.Size())
}

// accepts reports whether nothing that the driver says about p rules t out.
func accepts(p backend.NativeParam, t argType) bool {
	number := cNumber(t.typ)
	switch p.Kind {
	case backend.LocalParam:
		return t == localType
	case backend.BufferParam:
		// C has no other way to take an array of pixels than as one of channels.
		return t.buffer && (p.Layout == "" || number == "" || number == p.Layout)
	case backend.ValueParam:
		if t.buffer || p.Layout != "" && number != p.Layout {
			return false
		}
	}
	return t != localType && (p.Size == 0 || p.Size == passedSize(t))
}

// cNumber returns the name of t as [backend.NativeParam.Layout] has it.
func cNumber(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Int:
		return "int64"
	case kind == reflect.Uint || kind == reflect.Uintptr:
		return "uint64"
	case reflect.Int <= kind && kind <= reflect.Float64:
		return kind.String()
	}
	return ""
}

func describe(p backend.NativeParam) string {
	switch {
	case p.Kind == backend.LocalParam:
		return "Local memory"
	case p.Kind == backend.BufferParam:
		return "a buffer for " + cmp.Or(p.Type, "a pointer")
	case p.Layout != "":
		return p.Layout
	case p.Size > 0:
		return cmp.Or(p.Type, "a type") + " of " + strconv.Itoa(p.Size) + " bytes"
	}
	return cmp.Or(p.Type, "a value")
}

func (k *Kernel) prepareNative(c *Call, p *geometry) error {
	if most := k.dev.Info.MaxGroups; p.groups[0] > most[0] || p.groups[1] > most[1] || p.groups[2] > most[2] {
		return errs.Unsupported("%s groups, and %s launches a native kernel in at most %s",
			extent{p.groups, 3}, k.dev.Info.ID, extent{most, 3})
	}
	l := &c.launch
	l.EntryPoint, l.FailedPrecondition = &k.general.built.Load().EntryPoint, ""
	n, localLeft := 0, k.dev.Info.MaxSharedBytes
	for i, a := range c.args {
		var param backend.NativeParam
		if k.info.ParamsKnown && k.takesParam(a.argType) {
			param = k.info.Params[n]
			n++
		}
		switch {
		case a.buffer && a.view == nil:
			return noBuffer(i+1, param.Name, a.rank)
		case a.buffer:
			c.access(a.view, i+1, param.Name, nativeMode(param))
			var arg backend.Arg
			if a.view.Size() > 0 {
				arg = backend.Arg{Buffer: a.view.Buffer(), Offset: a.view.Offset(), Size: a.view.Size()}
			}
			l.Args = append(l.Args, arg)
		case a.local > localLeft:
			return errs.Unsupported("more local memory than the %d bytes that %s has", k.dev.Info.MaxSharedBytes, k.dev.Info.ID)
		case a.local > 0:
			localLeft -= a.local
			l.Args = append(l.Args, backend.Arg{Local: a.local})
		default:
			l.Args = append(l.Args, backend.Arg{Value: c.values[a.from:a.to]})
		}
	}
	return nil
}

// nativeMode returns all that a native kernel might do to the buffer for p.
func nativeMode(p backend.NativeParam) queue.Mode {
	switch {
	case p.Kind != backend.BufferParam:
		return queue.Reads | queue.MayWrite
	case p.ReadOnly:
		return queue.Reads
	}
	return queue.Reads | queue.Writes
}
