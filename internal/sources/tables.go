package sources

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A Table is a package-level variable of kernel code, as Go holds it. A device
// takes its value from the source text, so the two differ once Go writes to it.
type Table struct {
	name     string
	variable reflect.Value
	initial  string // its memory when it was registered
}

var tables sync.Map // TableName to *Table

// TableName returns the name that a table is registered under.
func TableName(importPath, variable string) string { return importPath + "." + variable }

// RegisterTable remembers the present value of the variable at p.
func RegisterTable[T any](name string, p *T) {
	t := &Table{name: name, variable: reflect.ValueOf(p).Elem()}
	t.initial = string(t.memory())
	tables.Store(name, t)
}

// memory returns the bytes of the variable, or of its elements if it is a slice.
func (t *Table) memory() []byte {
	v := t.variable
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*byte)(v.UnsafePointer()), uintptr(v.Len())*v.Type().Elem().Size())
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// Tables are those that a launch must check.
type Tables []*Table

// LookupTables returns those of the named tables that are registered. The others
// are in text given at run time, or out of reach of any write.
func LookupTables(names []string) (found Tables) {
	for _, name := range names {
		if t, ok := tables.Load(name); ok {
			found = append(found, t.(*Table))
		}
	}
	return found
}

// Check returns an error if a table no longer has its initial value.
func (ts Tables) Check() error {
	for _, t := range ts {
		if string(t.memory()) != t.initial {
			return fmt.Errorf("the program has changed the read-only table %s, and a device would not see that: pass the values as an argument or in a buffer", t.name)
		}
	}
	return nil
}
