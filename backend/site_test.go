package backend_test

import (
	"fmt"
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
)

func ExampleSite_Message() {
	site := backend.Site{Cause: "index out of range", Format: "index %d out of range for b, with length %d", Type: reflect.Int, Name: "b"}
	fmt.Println(site.Message([2]uint64{70, 64}))
	// Output: index 70 out of range for b, with length 64
}

func ExampleSite_Value() {
	site := backend.Site{Cause: "panic", Format: "panic: %v", Type: reflect.Float32}
	fmt.Printf("%T %[1]v\n", site.Value([2]uint64{0x3fc00000}))
	// Output: float32 1.5
}

func ExampleCall() {
	var chain *backend.Call
	for line := 40; line > 20; line-- {
		chain = &backend.Call{Function: "f", Position: backend.Position{File: "k.go", Line: line}, Caller: chain}
		if line == 39 || line == 21 {
			fmt.Println(chain)
		}
	}
	// Output:
	// in f, called at k.go:39 in f, called at k.go:40
	// in f, called at k.go:21 in f, called at k.go:22 in f, called at k.go:23 in f, called at k.go:24 and through 12 more calls in f, called at k.go:37 in f, called at k.go:38 in f, called at k.go:39 in f, called at k.go:40
}
