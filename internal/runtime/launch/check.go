package launch

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// checkTypes checks the arguments against the parameters. Nearly every launch
// has the same types as the one before, which takes a comparison of pointers.
func (k *Kernel) checkTypes(args []argument) error {
	if last := k.accepted.Load(); last != nil && sameTypes(*last, args) {
		return nil
	}
	types := make([]argType, len(args))
	for i, a := range args {
		types[i] = a.argType
	}
	check := k.checkGoTypes
	if k.sig == nil {
		check = k.checkNativeTypes
	}
	if err := check(types); err != nil {
		return err
	}
	k.accepted.Store(&types)
	return nil
}

func sameTypes(types []argType, args []argument) bool {
	if len(types) != len(args) {
		return false
	}
	for i := range types {
		if t, a := &types[i], &args[i]; wordsOf(&t.typ) != wordsOf(&a.typ) || t.buffer != a.buffer || t.rank != a.rank {
			return false
		}
	}
	return true
}

// wordsOf returns an interface's two words, which can be compared without a call.
func wordsOf(t *reflect.Type) [2]uintptr { return *(*[2]uintptr)(unsafe.Pointer(t)) }

func (k *Kernel) checkGoTypes(types []argType) error {
	params := userParams(k.sig)
	if len(types) != len(params) {
		list := make([]string, len(params))
		for i, p := range params {
			list[i] = p.Name + " " + p.Type
		}
		return errs.Invalid("%d arguments for the %d parameters (%s)", len(types), len(params), strings.Join(list, ", "))
	}
	for i, t := range types {
		layout, err := Layout(t.typ)
		if p := params[i]; err == nil && (t == localType || t.buffer != p.Buffer || t.rank != p.Rank || layout != p.Layout) {
			err = errs.Invalid("want %s, got %s", p.Type, t)
			if strings.TrimPrefix(p.Type, "[]") != p.Layout && layout != p.Layout {
				err = fmt.Errorf("%w (layout %s, not %s)", err, p.Layout, layout)
			}
		}
		if err != nil {
			return errs.Argument(params[i].Position, params[i].Name, err)
		}
	}
	return nil
}
