package helper

// A Heap keeps a field to itself.
type Heap struct {
	Keys []int32
	n    int
}
