package k

import (
	/*ERROR "kernel code can import"*/"fmt"
	/*ERROR "kernel code can import"*/"unsafe"
)

/*ERROR "give each table an initializer"*/func init() { fmt.Println(unsafe.Sizeof(0)) }
