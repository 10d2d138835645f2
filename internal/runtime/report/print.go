package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// PrintBytes is the size of one launch's print buffer. A call of println takes
// 16 bytes, and 8 for each operand that is not a string.
const PrintBytes = 1 << 20

// DecodePrints returns the text of a print buffer's records, in thread order.
func DecodePrints(sig *backend.Signature, buffer []byte) []byte {
	words := unsafe.Slice((*uint64)(unsafe.Pointer(&buffer[0])), len(buffer)/8)
	asked, words := words[0], words[1:]
	overflowed := asked > uint64(len(words))

	var records [][]uint64 // the thread, the call and the operands
	for len(words) >= 2 && words[1]-1 < uint64(len(sig.Prints)) {
		n := 2 + len(sig.Prints[words[1]-1].Operands)
		if n > len(words) {
			break
		}
		records, words = append(records, words[:n]), words[n:]
	}
	slices.SortStableFunc(records, func(a, b []uint64) int { return cmp.Compare(a[0], b[0]) })

	var text []byte
	fpmode.Do(func() {
		for _, r := range records {
			call := sig.Prints[r[1]-1]
			text = append(text, call.Text[0]...)
			for i, kind := range call.Operands {
				text = append(appendOperand(text, kind, r[2+i]), call.Text[i+1]...)
			}
		}
	})
	if overflowed {
		text = fmt.Appendf(text, "lockstep: output of kernel %s was dropped: it needs %d bytes, and a launch has %d\n",
			sig.Name, 8*(asked+1), len(buffer))
	}
	return text
}

func appendOperand(text []byte, kind backend.PrintKind, word uint64) []byte {
	switch kind {
	case backend.PrintInt:
		return strconv.AppendInt(text, int64(word), 10)
	case backend.PrintUint:
		return strconv.AppendUint(text, word, 10)
	case backend.PrintBool:
		return strconv.AppendBool(text, word != 0)
	case backend.PrintFloat32:
		return strconv.AppendFloat(text, float64(math.Float32frombits(uint32(word))), 'g', -1, 32)
	default:
		return strconv.AppendFloat(text, math.Float64frombits(word), 'g', -1, 64)
	}
}
