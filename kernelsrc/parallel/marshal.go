package parallel

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/floatfmt"
)

// A stored accumulator is, with all words 32 bits and little-endian:
//
//	"LSAC", the version in a byte, the terms' width in bits in a byte,
//	the cell's words, and the CRC-32 (IEEE) of all before it.
const (
	magic         = "LSAC"
	formatVersion = 1
	headerSize    = len(magic) + 2
)

// MarshalBinary returns a in a versioned form that any machine can read.
func (a Accumulator32) MarshalBinary() ([]byte, error) { return marshal(a.Words[:], 32), nil }

// MarshalBinary returns a in a versioned form that any machine can read.
func (a Accumulator64) MarshalBinary() ([]byte, error) { return marshal(a.Words[:], 64), nil }

// UnmarshalBinary replaces a by a stored sum. On an error a is unchanged.
func (a *Accumulator32) UnmarshalBinary(data []byte) error { return unmarshal(a.cell(), 32, data) }

// UnmarshalBinary replaces a by a stored sum. On an error a is unchanged.
func (a *Accumulator64) UnmarshalBinary(data []byte) error { return unmarshal(a.cell(), 64, data) }

// MarshalText returns the binary form in base64, which JSON holds as a string.
// Unlike the number that a prints as, it is exact.
func (a Accumulator32) MarshalText() ([]byte, error) { return marshalText(a.Words[:], 32), nil }

// MarshalText is like [Accumulator32.MarshalText].
func (a Accumulator64) MarshalText() ([]byte, error) { return marshalText(a.Words[:], 64), nil }

// UnmarshalText is UnmarshalBinary for what MarshalText returns.
func (a *Accumulator32) UnmarshalText(text []byte) error { return unmarshalText(a.cell(), 32, text) }

// UnmarshalText is UnmarshalBinary for what MarshalText returns.
func (a *Accumulator64) UnmarshalText(text []byte) error { return unmarshalText(a.cell(), 64, text) }

// String returns a as its Value prints.
func (a Accumulator32) String() string { return fmt.Sprint(a) }

// String returns a as its Value prints.
func (a Accumulator64) String() string { return fmt.Sprint(a) }

// Format implements [fmt.Formatter], with the verbs of a float, and %s and %q.
func (a Accumulator32) Format(f fmt.State, verb rune) { floatfmt.Format(f, verb, a.Value) }

// Format is like [Accumulator32.Format].
func (a Accumulator64) Format(f fmt.State, verb rune) { floatfmt.Format(f, verb, a.Value) }

func marshalText(cell []uint32, width byte) []byte {
	return base64.StdEncoding.AppendEncode(nil, marshal(cell, width))
}

func unmarshalText(cell []uint32, width byte, text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("parallel: %w: the text is no accumulator: %w", lockstep.ErrArgument, err)
	}
	return unmarshal(cell, width, data)
}

func marshal(cell []uint32, width byte) []byte {
	data := append([]byte(magic), formatVersion, width)
	for _, w := range cell {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func unmarshal(cell []uint32, width byte, data []byte) error {
	end := headerSize + 4*len(cell)
	var problem string
	switch {
	case cell == nil:
		problem = "the accumulator is nil"
	case len(data) < headerSize || string(data[:len(magic)]) != magic:
		problem = "the data is no accumulator"
	case data[len(magic)] != formatVersion:
		problem = fmt.Sprintf("the accumulator has format %d, and this version of Lockstep reads %d", data[len(magic)], formatVersion)
	case data[len(magic)+1] != width:
		problem = fmt.Sprintf("the accumulator is for float%d, not float%d", data[len(magic)+1], width)
	case len(data) != end+4:
		problem = fmt.Sprintf("the accumulator has %d bytes, not %d", len(data), end+4)
	case binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]):
		problem = "the accumulator is damaged: its checksum is wrong"
	default:
		_, err := binary.Decode(data[headerSize:end], binary.LittleEndian, cell)
		return err
	}
	return fmt.Errorf("parallel: %w: %s", lockstep.ErrArgument, problem)
}
