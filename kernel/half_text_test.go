package kernel_test

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/codectest"
	"github.com/lockstep-go/lockstep/internal/testing/fpmodetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestEveryHalfRoundTrips(t *testing.T) {
	halves, brains := make([]kernel.Float16, 1<<16), make([]kernel.BFloat16, 1<<16)
	for i := range halves {
		halves[i], brains[i] = kernel.Float16FromBits(uint16(i)), kernel.BFloat16FromBits(uint16(i))
	}
	codectest.RoundTrip(t, halves...)
	codectest.RoundTrip(t, brains...)
}

func TestHalvesPrintAsNumbers(t *testing.T) {
	h, least := kernel.ToFloat16(-1.5), kernel.BFloat16FromBits(1)
	fpmodetest.Each(t, func(t *testing.T) {
		got := fmt.Sprintf("%v %g %7.2f|%-6s|%q %.1e %+v %v %s", h, h, h, h, h, &h, []struct{ H kernel.Float16 }{{h}}, least, least.String())
		if want := `-1.5 -1.5   -1.50|-1.5  |"-1.5" -1.5e+00 [{H:-1.5}] 9.1835e-41 9.1835e-41`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		var back kernel.BFloat16
		if err := back.UnmarshalText([]byte("9.1835e-41")); err != nil || back != least {
			t.Errorf("read back %#x, %v", back.Bits(), err)
		}
	})
}

func TestBadHalves(t *testing.T) {
	for text, want := range map[string]error{
		`{}`: strconv.ErrSyntax, `true`: strconv.ErrSyntax, `""`: strconv.ErrSyntax, `"NaN(0x3c00)"`: strconv.ErrSyntax,
		`"NaN(0x7e01"`: strconv.ErrSyntax, `65520`: strconv.ErrRange, `-1e999`: strconv.ErrRange, `null`: nil,
	} {
		h := kernel.ToFloat16(2.0)
		if err := json.Unmarshal([]byte(text), &h); !errors.Is(err, want) || h.Float32() != 2 {
			t.Errorf("%s gives %v and %v, want %v and no change", text, err, h, want)
		}
	}
	for _, none := range []encoding.TextUnmarshaler{(*kernel.Float16)(nil), (*kernel.BFloat16)(nil)} {
		if none.UnmarshalText([]byte("1")) == nil {
			t.Errorf("a nil %T took a value", none)
		}
	}
}

func ExampleFloat16_MarshalJSON() {
	weights := []kernel.Float16{kernel.ToFloat16(1.5), kernel.ToFloat16(math.Inf(-1)), kernel.Float16FromBits(0x8000)}
	text, err := json.Marshal(weights)
	fmt.Println(weights, string(text), err)
	// Output: [1.5 -Inf -0] [1.5,"-Inf",-0] <nil>
}
