package p

func f() { ) } // want "expected statement"
