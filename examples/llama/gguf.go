package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep/kernel"
)

// maxMetadata is the most bytes in an array of metadata, or in all the rest of it.
const maxMetadata = 64 << 20

var le = binary.LittleEndian

// A file is an open GGUF file. Each key and tensor can be taken from it once, so what is
// left at the end is what the program would ignore. It keeps its first error, and after
// one its methods return zero values.
type file struct {
	*os.File
	keys    map[string]gguf.GGUFMetadataKV
	tensors map[string]gguf.GGUFTensorInfo
	data    int64 // where the tensors start
	size    int64
	err     error
}

func openFile(path string) (*file, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	parsed, err := parse(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a GGUF file, or a truncated or damaged one: %w", err)
	case parsed.Header.Magic != gguf.GGUFMagicGGUFLe || parsed.Header.Version < gguf.GGUFVersionV2:
		return nil, errors.New("only little-endian GGUF of version 2 or 3 is supported")
	case len(parsed.SplitSizes) > 1:
		return nil, errors.New("a model that is split over several files is not supported")
	}
	f := &file{
		keys: map[string]gguf.GGUFMetadataKV{}, tensors: map[string]gguf.GGUFTensorInfo{},
		data: parsed.TensorDataStartOffset, size: int64(parsed.Size),
	}
	for _, kv := range parsed.Header.MetadataKV {
		f.keys[kv.Key] = kv
	}
	alignment, room, end := uint64(value[uint32](f, "general.alignment", 32)), uint64(max(f.size-f.data, 0)), uint64(0)
	slices.SortFunc(parsed.TensorInfos, func(a, b gguf.GGUFTensorInfo) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, t := range parsed.TensorInfos {
		switch _, twice := f.tensors[t.Name]; {
		case !slices.Contains([]gguf.GGMLType{gguf.GGMLTypeF32, gguf.GGMLTypeF16, gguf.GGMLTypeBF16, gguf.GGMLTypeQ8_0}, t.Type):
			return nil, fmt.Errorf("tensor %q has the type %v, and only F32, F16, BF16 and Q8_0 are supported", t.Name, t.Type)
		case t.Offset > room || t.Bytes() > room-t.Offset:
			return nil, fmt.Errorf("the file is truncated or damaged: tensor %q lies past its end", t.Name)
		case twice || t.Offset < end || t.Offset%alignment != 0 || t.Type == gguf.GGMLTypeQ8_0 && t.Dimensions[0]%q8Weights != 0:
			return nil, fmt.Errorf("the file is damaged: tensor %q is repeated, misplaced or not in whole blocks", t.Name)
		}
		f.tensors[t.Name], end = t, t.Offset+t.Bytes()
	}
	f.File, err = os.Open(path)
	return f, err
}

// parse reads a file's header. The parser panics if sizes add up to more than 64 bits.
func parse(path string) (parsed *gguf.GGUFFile, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata(), gguf.UseMetadataReadBudget(maxMetadata))
}

// require fails unless ok is true.
func (f *file) require(ok bool, format string, args ...any) {
	if !ok && f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
}

// value takes a key, or returns otherwise if there is none.
func value[T any](f *file, key string, otherwise T) T {
	kv, found := f.keys[key]
	if delete(f.keys, key); !found {
		return otherwise
	}
	v, ok := kv.Value.(T)
	f.require(ok, "%s has the wrong type, %v", key, kv.ValueType)
	return v
}

// required, in the place of a default, says that a key must be there.
const required = -1

// integer takes a key whose value must be from least to most.
func (f *file) integer(key string, otherwise, least, most int) int {
	n := float64(otherwise)
	if kv, found := f.keys[key]; found && kv.ValueType.IsNumeric() {
		n = gguf.ValueNumeric[float64](kv)
	} else {
		f.require(!found, "%s has the wrong type, %v", key, kv.ValueType)
		f.require(otherwise != required, "%s is missing", key)
	}
	delete(f.keys, key)
	f.require(n == math.Trunc(n) && float64(least) <= n && n <= float64(most), "%s is %.10g, and must be from %d to %d", key, n, least, most)
	if f.err != nil {
		return least
	}
	return int(n)
}

// array takes a key that holds an array, and returns its length and its bytes. The parser's
// own strings have lost the white space at their ends, which is part of some tokens.
func (f *file) array(key string, of gguf.GGUFMetadataValueType) (int, []byte) {
	const header = 12 // a type and a length
	a := value(f, key, gguf.GGUFMetadataKVArrayValue{Type: of})
	f.require(a.Type == of, "%s is an array of the wrong type, %v", key, a.Type)
	if f.require(a.Size <= maxMetadata, "%s has more than %d bytes", key, maxMetadata); f.err != nil {
		return 0, nil
	}
	data := make([]byte, a.Size)
	_, f.err = f.ReadAt(data, a.StartOffset+header)
	return int(a.Len), data
}

// A block of Q8_0 is a Float16 scale and this many int8.
const q8Weights, q8Bytes = 32, 34

// A tensor is a matrix in a file, which is read row by row.
type tensor struct {
	format        gguf.GGMLType
	rows, columns int
	data          io.Reader
	row           []byte // the last that was read
}

// tensor takes a tensor, which must have the given shape.
func (f *file) tensor(name string, rows, columns int) *tensor {
	t, found := f.tensors[name]
	delete(f.tensors, name)
	f.require(found, "tensor %q is missing", name)
	shape := append(slices.Clone(t.Dimensions), 1, 1, 1, 1)[:4]
	f.require(slices.Equal(shape, []uint64{uint64(columns), uint64(rows), 1, 1}), "tensor %q has the shape %v, and the model needs [%d %d]", name, t.Dimensions, columns, rows)
	if f.err != nil {
		return &tensor{}
	}
	data := io.NewSectionReader(f, f.data+int64(t.Offset), int64(t.Bytes()))
	return &tensor{t.Type, rows, columns, bufio.NewReaderSize(data, 1<<16), make([]byte, int(t.Bytes())/rows)}
}

// vector takes a tensor of one row, and reads it.
func (f *file) vector(name string, n int) []float32 {
	t := f.tensor(name, 1, n)
	if f.err != nil {
		return nil
	}
	row := make([]float32, n)
	f.err = readRow(t, row)
	return row
}

// readRow reads the next row of t. W must be the tensor's own type, or float32.
func readRow[W weight](t *tensor, row []W) error {
	data := t.row
	_, err := io.ReadFull(t.data, data)
	switch row := any(row).(type) {
	case []int8:
		for b := range len(row) / q8Weights {
			to, from := row[b*q8Weights:][:q8Weights], data[b*q8Bytes+2:][:q8Weights]
			for i, w := range from {
				to[i] = int8(w)
			}
		}
	case []kernel.Float16:
		for i := range row {
			row[i] = kernel.Float16FromBits(le.Uint16(data[2*i : 2*i+2]))
		}
	case []kernel.BFloat16:
		for i := range row {
			row[i] = kernel.BFloat16FromBits(le.Uint16(data[2*i : 2*i+2]))
		}
	case []float32:
		for i := range row {
			row[i] = t.at(i)
		}
	}
	return err
}

// at returns element i of the row that was read last.
func (t *tensor) at(i int) float32 {
	switch t.format {
	case gguf.GGMLTypeQ8_0:
		return float32(int8(t.row[i/q8Weights*q8Bytes+2+i%q8Weights])) * t.scale(i/q8Weights)
	case gguf.GGMLTypeF16:
		return kernel.Float16FromBits(le.Uint16(t.row[2*i:])).Float32()
	case gguf.GGMLTypeBF16:
		return kernel.BFloat16FromBits(le.Uint16(t.row[2*i:])).Float32()
	default:
		return math.Float32frombits(le.Uint32(t.row[4*i:]))
	}
}

func (t *tensor) scale(block int) float32 {
	return kernel.Float16FromBits(le.Uint16(t.row[block*q8Bytes:])).Float32()
}
