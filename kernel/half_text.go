package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/internal/floatfmt"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// The methods in this file are for ordinary Go only.

// String returns h as its float32 prints.
func (h Float16) String() string { return fmt.Sprint(h) }

// String returns h as its float32 prints.
func (h BFloat16) String() string { return fmt.Sprint(h) }

// Format implements [fmt.Formatter], with the verbs of a float32, and %s and %q.
func (h Float16) Format(f fmt.State, verb rune) { floatfmt.Format(f, verb, h.Float32) }

// Format is like [Float16.Format].
func (h BFloat16) Format(f fmt.State, verb rune) { floatfmt.Format(f, verb, h.Float32) }

// MarshalText returns h as it prints, except that a NaN other than the one from
// [ToFloat16] shows its bits, as in "NaN(0xfe00)".
func (h Float16) MarshalText() ([]byte, error) { return halfText(h, ToFloat16), nil }

// MarshalText is like [Float16.MarshalText].
func (h BFloat16) MarshalText() ([]byte, error) { return halfText(h, ToBFloat16), nil }

// UnmarshalText reads what MarshalText returns, or any float64, which it rounds.
// A finite number that would round to infinity is an error, and leaves h unchanged.
func (h *Float16) UnmarshalText(text []byte) error { return parseHalf(h, string(text), ToFloat16) }

// UnmarshalText is like [Float16.UnmarshalText].
func (h *BFloat16) UnmarshalText(text []byte) error { return parseHalf(h, string(text), ToBFloat16) }

// MarshalJSON returns a number. JSON has none for infinities and NaNs, so for
// those it returns their text as a string.
func (h Float16) MarshalJSON() ([]byte, error) { return halfJSON(h, ToFloat16), nil }

// MarshalJSON is like [Float16.MarshalJSON].
func (h BFloat16) MarshalJSON() ([]byte, error) { return halfJSON(h, ToBFloat16), nil }

// UnmarshalJSON reads a number or a string, as UnmarshalText does.
func (h *Float16) UnmarshalJSON(data []byte) error { return parseHalfJSON(h, data, ToFloat16) }

// UnmarshalJSON is like [Float16.UnmarshalJSON].
func (h *BFloat16) UnmarshalJSON(data []byte) error { return parseHalfJSON(h, data, ToBFloat16) }

type half interface {
	Float16 | BFloat16
	Bits() uint16
	Float32() float32
}

func isNaN[H half](h H) bool { return math.IsNaN(float64(h.Float32())) }
func isInf[H half](h H) bool { return math.IsInf(float64(h.Float32()), 0) }

func halfText[H half](h H, round func(float64) H) []byte {
	if isNaN(h) && h != round(math.NaN()) {
		return fmt.Appendf(nil, "NaN(%#x)", h.Bits())
	}
	return fmt.Append(nil, h)
}

func halfJSON[H half](h H, round func(float64) H) []byte {
	if isNaN(h) || isInf(h) {
		return fmt.Appendf(nil, "%q", halfText(h, round))
	}
	return halfText(h, round)
}

func parseHalf[H half](dst *H, text string, round func(float64) H) error {
	h, err := fpmode.Try(func() (H, error) {
		if rest, ok := strings.CutPrefix(text, "NaN("); ok {
			digits, closed := strings.CutSuffix(rest, ")")
			bits, err := strconv.ParseUint(digits, 0, 16)
			if h := H(Float16FromBits(uint16(bits))); closed && err == nil && isNaN(h) {
				return h, nil
			}
		}
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return H{}, errors.Unwrap(err)
		}
		if isInf(round(x)) && !math.IsInf(x, 0) {
			return H{}, strconv.ErrRange
		}
		return round(x), nil
	})
	switch {
	case dst == nil:
		return fmt.Errorf("kernel: reading into a nil %T", dst)
	case err != nil:
		return fmt.Errorf("kernel: reading %.40q as a %T: %w", text, h, err)
	}
	*dst = h
	return nil
}

func parseHalfJSON[H half](dst *H, data []byte, round func(float64) H) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	return parseHalf(dst, text, round)
}
