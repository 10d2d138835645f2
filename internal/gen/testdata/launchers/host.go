package p

import "math/rand"

func Fill() int { return rand.Int() }

func (outer) get() int { return 0 } // want "outer.get hides an embedded type's get"

func (outer) String() string { return "" }

type error struct{} // want "shadows the builtin error"
