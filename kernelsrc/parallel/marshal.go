package parallel

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/lockstep-go/lockstep"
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
func (a Accumulator32) MarshalBinary() ([]byte, error) { return marshal(a.cell[:], 32), nil }

// MarshalBinary returns a in a versioned form that any machine can read.
func (a Accumulator64) MarshalBinary() ([]byte, error) { return marshal(a.cell[:], 64), nil }

// UnmarshalBinary replaces a by a stored sum. On an error a is unchanged.
func (a *Accumulator32) UnmarshalBinary(data []byte) error { return unmarshal(a.cell[:], 32, data) }

// UnmarshalBinary replaces a by a stored sum. On an error a is unchanged.
func (a *Accumulator64) UnmarshalBinary(data []byte) error { return unmarshal(a.cell[:], 64, data) }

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
