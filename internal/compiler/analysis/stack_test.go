package analysis

import (
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

func TestStackBytes(t *testing.T) {
	const load, store = "a:i64 = load.i64 x#1 0\n", "store.i64 x#1 8, a\n"
	for _, c := range []struct {
		name, body    string
		private, want int
	}{
		{"used at once", load + store, 0, 0},
		{"used before a barrier", load + store + "barrier\n", 0, 8},
		{"used after a barrier", load + "barrier\n" + store, 0, 8 + 8},
		{"counted once", load + "barrier\n" + store + "barrier\n" + store, 0, 2*8 + 8},
		{"used in a loop", load + "loop L i:i64 = 0 {\n" + store + "continue L i\n}\n", 0, 2*8 + 8},
		{"a small array may be copied at each barrier", "barrier\nbarrier\n", 256, 2*8 + 3*256},
		{"a large array is not", "barrier\n", 64 << 10, 8 + 64<<10 + maxScalarized},
	} {
		k, err := ir.Parse("kernel k groups\nbuffer x#1 size 8 at 56\n{\n" + c.body + "return\n}\n")
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		k.PrivateBytes = c.private
		if got := StackBytes(k); got != c.want {
			t.Errorf("%s: got %d bytes, want %d", c.name, got, c.want)
		}
	}
}
