package ir

// A Line is a position in the source, as listings and debugging information show it.
type Line struct {
	// File is the package's import path and the file's base name. It is the same
	// wherever the file lies, so code that holds it can be cached and exported.
	File           string
	Number, Column int // from 1; the column is zero if it is unknown
	Text           string
}

// Line returns the source of one of k's values, or the zero Line if it has none.
func (k *Kernel) Line(v *Value) Line {
	if k.Locate == nil {
		return Line{}
	}
	return k.Locate(v)
}
