package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep/kernel"
)

const (
	f32  = gguf.GGMLTypeF32
	f16  = gguf.GGMLTypeF16
	bf16 = gguf.GGMLTypeBF16
	q8   = gguf.GGMLTypeQ8_0
)

type shape struct{ layers, width, hidden, heads, kvHeads, features, words int }

// A seeded is a model with random weights, which can be changed before it is written.
type seeded struct {
	shape
	keys    map[string]any
	tensors map[string]seededTensor
}

type seededTensor struct {
	format        gguf.GGMLType
	rows, columns int
}

// Token 3 is the first byte, and these pieces follow the last. The earlier ones have the better scores.
var pieces = strings.Split("▁|a|b|c|é|;|\r|bc|ab|aa|▁a|▁ab|;\r|▁▁|\u00a0", "|")

const firstPiece = 3 + 256

// newSeeded returns a model whose matrices take the formats in turn.
func newSeeded(s shape, formats ...gguf.GGMLType) *seeded {
	tokens, types := []string{"<unk>", "<s>", "</s>"}, []int32{unknownToken, controlToken, controlToken}
	for b := range 256 {
		tokens, types = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(types, byteToken)
	}
	tokens, types = append(append(tokens, pieces...), "<user>"), append(append(types, slices.Repeat([]int32{normalToken}, len(pieces))...), userToken)
	for len(tokens) < s.words {
		tokens, types = append(tokens, fmt.Sprint("▁w", len(tokens))), append(types, normalToken)
	}
	scores := make([]float32, len(tokens))
	for i := range scores {
		scores[i] = -float32(i)
	}
	m := &seeded{s, map[string]any{
		"general.architecture":                   "llama",
		"llama.context_length":                   uint32(2048),
		"llama.block_count":                      uint32(s.layers),
		"llama.embedding_length":                 uint32(s.width),
		"llama.feed_forward_length":              uint32(s.hidden),
		"llama.attention.head_count":             uint32(s.heads),
		"llama.attention.head_count_kv":          uint32(s.kvHeads),
		"llama.attention.key_length":             uint32(s.features),
		"llama.attention.value_length":           uint32(s.features),
		"llama.attention.layer_norm_rms_epsilon": float32(1e-5),
		"tokenizer.ggml.model":                   "llama",
		"tokenizer.ggml.tokens":                  tokens,
		"tokenizer.ggml.scores":                  scores,
		"tokenizer.ggml.token_type":              types,
	}, map[string]seededTensor{"output_norm.weight": {f32, 1, s.width}}}
	matrices := 0
	matrix := func(name string, rows, columns int) {
		m.tensors[name+".weight"] = seededTensor{formats[matrices%len(formats)], rows, columns}
		matrices++
	}
	matrix("token_embd", s.words, s.width)
	matrix("output", s.words, s.width)
	for i := range s.layers {
		blk := fmt.Sprintf("blk.%d.", i)
		matrix(blk+"attn_q", s.heads*s.features, s.width)
		matrix(blk+"attn_k", s.kvHeads*s.features, s.width)
		matrix(blk+"attn_v", s.kvHeads*s.features, s.width)
		matrix(blk+"attn_output", s.width, s.heads*s.features)
		matrix(blk+"ffn_gate", s.hidden, s.width)
		matrix(blk+"ffn_up", s.hidden, s.width)
		matrix(blk+"ffn_down", s.width, s.hidden)
		m.tensors[blk+"attn_norm.weight"], m.tensors[blk+"ffn_norm.weight"] = seededTensor{f32, 1, s.width}, seededTensor{f32, 1, s.width}
	}
	return m
}

// blocks makes a tensor's weights 32 at a time: small integers, times a power of two for each block.
// All formats hold those exactly, so a model's logits must not depend on its formats.
func (m *seeded) blocks(name string, yield func(scale float32, integers []int8)) {
	t, h := m.tensors[name], fnv.New64()
	h.Write([]byte(name))
	random := rand.NewPCG(1, h.Sum64())
	unit := float32(math.Ldexp(1, -7-math.Ilogb(float64(t.columns))/2))
	var integers [q8Weights]int8
	for left := t.rows * t.columns; left > 0; left -= len(integers) {
		for i := 0; i < len(integers); i += 8 {
			for j, bits := 0, random.Uint64(); j < 8; j, bits = j+1, bits>>8 {
				integers[i+j] = int8(bits)
			}
		}
		scale := unit * float32(1+random.Uint64()&1)
		if t.rows == 1 { // gains are near 1
			for i := range integers {
				integers[i] = integers[i]&63 | 64
			}
			scale = 1.0 / 64
		}
		yield(scale, integers[:min(left, len(integers))])
	}
}

// values returns a tensor's weights.
func (m *seeded) values(name string) (all []float64) {
	m.blocks(name, func(scale float32, integers []int8) {
		for _, n := range integers {
			all = append(all, float64(scale)*float64(n))
		}
	})
	return all
}

const alignment = 32

// header returns the file up to its first tensor.
func (m *seeded) header() []byte {
	var b bytes.Buffer
	var put func(values ...any)
	put = func(values ...any) {
		for _, v := range values {
			switch v := v.(type) {
			case string:
				put(uint64(len(v)), []byte(v))
			case []string:
				for _, s := range v {
					put(s)
				}
			default:
				if err := binary.Write(&b, le, v); err != nil {
					panic(err)
				}
			}
		}
	}
	put(gguf.GGUFMagicGGUFLe, gguf.GGUFVersionV3, uint64(len(m.tensors)), uint64(len(m.keys)))
	for _, key := range slices.Sorted(maps.Keys(m.keys)) {
		switch put(key); v := m.keys[key].(type) {
		case uint32:
			put(gguf.GGUFMetadataValueTypeUint32)
		case float32:
			put(gguf.GGUFMetadataValueTypeFloat32)
		case bool:
			put(gguf.GGUFMetadataValueTypeBool)
		case string:
			put(gguf.GGUFMetadataValueTypeString)
		case []string:
			put(gguf.GGUFMetadataValueTypeArray, gguf.GGUFMetadataValueTypeString, uint64(len(v)))
		case []float32:
			put(gguf.GGUFMetadataValueTypeArray, gguf.GGUFMetadataValueTypeFloat32, uint64(len(v)))
		case []int32:
			put(gguf.GGUFMetadataValueTypeArray, gguf.GGUFMetadataValueTypeInt32, uint64(len(v)))
		}
		put(m.keys[key])
	}
	offset := 0
	for _, name := range slices.Sorted(maps.Keys(m.tensors)) {
		t := m.tensors[name]
		put(name, uint32(2), uint64(t.columns), uint64(t.rows), t.format, uint64(offset))
		offset += ceilDiv(t.bytes(), alignment) * alignment
	}
	return append(b.Bytes(), make([]byte, -b.Len()&(alignment-1))...)
}

func (t seededTensor) bytes() int {
	trait, _ := t.format.Trait()
	return t.rows * t.columns / int(trait.BlockSize) * int(trait.TypeSize)
}

// write writes the model to a temporary file, and returns its path.
func (m *seeded) write(tb testing.TB) string {
	path := filepath.Join(tb.TempDir(), "seeded.gguf")
	m.writeTo(tb, path)
	return path
}

// writeTo makes the tensors side by side.
func (m *seeded) writeTo(tb testing.TB, path string) {
	f, err := os.Create(path)
	must(tb, err)
	offset, err := f.Write(m.header())
	must(tb, err)
	var writers sync.WaitGroup
	for _, name := range slices.Sorted(maps.Keys(m.tensors)) {
		t, w := m.tensors[name], bufio.NewWriterSize(io.NewOffsetWriter(f, int64(offset)), 1<<16)
		offset += ceilDiv(t.bytes(), alignment) * alignment
		writers.Go(func() {
			put := func(b []byte) { _, _ = w.Write(b) } // Flush reports an error
			m.blocks(name, func(scale float32, integers []int8) { put(appendBlock(w.AvailableBuffer(), t.format, scale, integers)) })
			put(make([]byte, -t.bytes()&(alignment-1)))
			if err := w.Flush(); err != nil {
				tb.Error(err)
			}
		})
	}
	writers.Wait()
	must(tb, f.Close())
}

func appendBlock(b []byte, format gguf.GGMLType, scale float32, integers []int8) []byte {
	if format == q8 {
		b = le.AppendUint16(b, kernel.ToFloat16(scale).Bits())
	}
	for _, n := range integers {
		switch x := scale * float32(n); format {
		case q8:
			b = append(b, byte(n))
		case f16:
			b = le.AppendUint16(b, kernel.ToFloat16(x).Bits())
		case bf16:
			b = le.AppendUint16(b, kernel.ToBFloat16(x).Bits())
		default:
			b = le.AppendUint32(b, math.Float32bits(x))
		}
	}
	return b
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
