package linalg

import (
	"errors"
	"math"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// A Hankel matrix, whose rows overlap, has a second section in little memory.
func TestFlawPastTheFirstSection(t *testing.T) {
	const rows, cols = 1<<(sectionBits-12) + 2, 1 << 12
	s, data := devicetest.Open(t, "cpu").Stream(), make([]float32, rows+cols-1)
	data[len(data)-1] = float32(math.NaN())
	m := upload(t, s, 1, len(data), data)
	m.layout = layout{rows: rows, cols: cols, rowStep: 1, colStep: 1}
	err := CheckNaN(t.Context(), s, m)
	if e, ok := errors.AsType[*ElementError](err); !ok || *e != (ElementError{rows - 1, cols - 1, ErrNaN}) {
		t.Errorf("got %v, want a NaN in the last element", err)
	}
}
