package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var (
	// small has rows of two tiles, heads of two blocks, and an odd number of words.
	small = shape{layers: 2, width: 96, hidden: 288, heads: 4, kvHeads: 2, features: 40, words: 301}
	// tiny is quick on an interpreter. Its matrices do not fill their groups.
	tiny = shape{layers: 1, width: 32, hidden: 10, heads: 2, kvHeads: 1, features: 6, words: 277}
)

// The tests share a CPU device, so that each kernel is built once.
var cpu *lockstep.Device

func TestMain(m *testing.M) {
	var err error
	if cpu, err = lockstep.Open("cpu", lockstep.Profiling()); err != nil {
		log.Fatal(err)
	}
	defer cpu.Close()
	m.Run()
}

// load takes a file to a device until the test ends.
func load(tb testing.TB, dev *lockstep.Device, path string, forGPU bool) *model {
	f, err := openFile(path)
	must(tb, err)
	defer f.Close()
	c, err := readConfig(f)
	must(tb, err)
	s, free := dev.Stream().Scope()
	tb.Cleanup(free)
	m, err := (&loader{file: f, s: s, forGPU: forGPU, progress: &progress{out: io.Discard}}).model(c)
	must(tb, err)
	return m
}

// someTokens returns the start of one sequence.
func someTokens(n, words int) (all []token) {
	for i := range n {
		all = append(all, token{id: uint32((i*i*7 + 300) % words), position: uint32(i)})
	}
	return all
}

// lastLogits feeds tokens so many at a time, and returns the logits of the last.
func lastLogits(t *testing.T, dev *lockstep.Device, m *model, tokens []token, size int) []float32 {
	z, err := newSession(dev.Stream(), m, 1, len(tokens), size)
	must(t, err)
	defer z.close()
	var last reply
	for first := 0; first < len(tokens); first += size {
		batch := slices.Clone(tokens[first:min(first+size, len(tokens))])
		slices.Reverse(batch)
		last, err = z.feed(batch, (first+len(batch))/len(tokens))
		must(t, err)
	}
	logits, err := z.wait(t.Context(), last)
	must(t, err)
	return logits[0]
}

func digestOf(t *testing.T, logits []float32) string {
	data, err := binary.Append(nil, le, logits)
	must(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// rope is the settings of the rotary embedding, as the textbook has them.
type rope struct {
	base, stretch, amplitude float64
	rotated                  int
}

// textbook returns the logits of the last token, by plain loops in float64.
func (m *seeded) textbook(tokens []token, r rope) []float64 {
	weights := map[string][]float64{}
	for name := range m.tensors {
		weights[name[:len(name)-len(".weight")]] = m.values(name)
	}
	dot := func(a, b []float64) (sum float64) {
		for i := range a {
			sum += a[i] * b[i]
		}
		return sum
	}
	times := func(name string, x []float64) (y []float64) {
		for row := range slices.Chunk(weights[name], len(x)) {
			y = append(y, dot(row, x))
		}
		return y
	}
	normed := func(name string, x []float64) (y []float64) {
		rms := math.Sqrt(dot(x, x)/float64(len(x)) + 1e-5)
		for i, gain := range weights[name] {
			y = append(y, x[i]/rms*gain)
		}
		return y
	}
	rotated := func(x []float64, position uint32) [][]float64 {
		for head := range slices.Chunk(x, m.features) {
			for i := 0; i < r.rotated; i += 2 {
				angle := float64(position) / r.stretch / math.Pow(r.base, float64(i)/float64(r.rotated))
				if divisors := weights["rope_freqs"]; divisors != nil {
					angle /= divisors[i/2]
				}
				sin, cos := math.Sincos(angle)
				head[i], head[i+1] = r.amplitude*(head[i]*cos-head[i+1]*sin), r.amplitude*(head[i]*sin+head[i+1]*cos)
			}
		}
		return slices.Collect(slices.Chunk(x, m.features))
	}
	var x []float64
	keys, values := make([][][][]float64, m.layers), make([][][]float64, m.layers)
	for _, tok := range tokens {
		x = slices.Clone(weights["token_embd"][int(tok.id)*m.width:][:m.width])
		accumulate := func(y []float64) {
			for i := range x {
				x[i] += y[i]
			}
		}
		for l := range m.layers {
			blk := fmt.Sprintf("blk.%d.", l)
			y := normed(blk+"attn_norm", x)
			keys[l], values[l] = append(keys[l], rotated(times(blk+"attn_k", y), tok.position)), append(values[l], times(blk+"attn_v", y))
			var attended []float64
			for head, q := range rotated(times(blk+"attn_q", y), tok.position) {
				shared, total, sum := head/(m.heads/m.kvHeads), 0.0, make([]float64, m.features)
				for p, k := range keys[l] {
					w := math.Exp(dot(q, k[shared]) / math.Sqrt(float64(m.features)))
					total += w
					for i := range sum {
						sum[i] += w * values[l][p][shared*m.features+i]
					}
				}
				for _, s := range sum {
					attended = append(attended, s/total)
				}
			}
			accumulate(times(blk+"attn_output", attended))
			y = normed(blk+"ffn_norm", x)
			hidden := times(blk+"ffn_up", y)
			for i, g := range times(blk+"ffn_gate", y) {
				hidden[i] *= g / (1 + math.Exp(-g))
			}
			accumulate(times(blk+"ffn_down", hidden))
		}
	}
	if weights["output"] == nil {
		return times("token_embd", normed("output_norm", x))
	}
	return times("output", normed("output_norm", x))
}

func TestAgainstTextbook(t *testing.T) {
	usual := rope{10000, 1, 1, small.features}
	for name, c := range map[string]struct {
		shape
		tokens int
		rope
		change func(*seeded)
	}{
		"plain":      {small, 40, usual, func(*seeded) {}},
		"long":       {tiny, 300, rope{10000, 1, 1, tiny.features}, func(*seeded) {}},
		"odd width":  {shape{1, 33, 7, 3, 3, 256, 277}, 5, rope{10000, 1, 1, 256}, func(*seeded) {}},
		"tied":       {small, 5, usual, func(m *seeded) { delete(m.tensors, "output.weight") }},
		"base":       {small, 5, rope{500, 1, 1, 40}, func(m *seeded) { m.keys["llama.rope.freq_base"] = float32(500) }},
		"partial":    {small, 5, rope{10000, 1, 1, 10}, func(m *seeded) { m.keys["llama.rope.dimension_count"] = uint32(10) }},
		"linear":     {small, 5, rope{10000, 4, 1, 40}, func(m *seeded) { m.keys["llama.rope.scaling.factor"] = float32(4) }},
		"old linear": {small, 5, rope{10000, 2, 1, 40}, func(m *seeded) { m.keys["llama.rope.scale_linear"] = float32(2) }},
		"amplitude":  {small, 5, rope{10000, 1, 1.5, 40}, func(m *seeded) { m.keys["llama.rope.scaling.attn_factor"] = float32(1.5) }},
		"divisors":   {small, 5, usual, func(m *seeded) { m.tensors["rope_freqs.weight"] = seededTensor{f32, 1, 20} }},
		"no scaling": {small, 5, usual, func(m *seeded) {
			m.keys["llama.rope.scaling.type"], m.keys["llama.rope.scaling.factor"] = "none", float32(4)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m, tokens := newSeeded(c.shape, f16), someTokens(c.tokens, c.words)
			c.change(m)
			got, want := lastLogits(t, cpu, load(t, cpu, m.write(t), false), tokens, 16), m.textbook(tokens, c.rope)
			if len(got) != len(want) {
				t.Fatalf("got %d logits, want %d", len(got), len(want))
			}
			for i := range want {
				if !(math.Abs(float64(got[i])-want[i]) < 2e-5) {
					t.Fatalf("logit %d is %v, want %v", i, got[i], want[i])
				}
			}
		})
	}
}

func TestFormatsLayoutsAndBatchesAgree(t *testing.T) {
	const agreed = "f8c3cd837ce24ca73ab7c3bd2a7365167a16ff446f992816a852f83dae9fa022"
	tokens := someTokens(35, small.words)
	for _, formats := range [][]gguf.GGMLType{{f32}, {f16}, {bf16}, {q8}, {q8, f16, bf16, f32}} {
		path := newSeeded(small, formats...).write(t)
		m := load(t, cpu, path, false)
		for _, size := range []int{1, 3, 35} {
			if got := digestOf(t, lastLogits(t, cpu, m, tokens, size)); got != agreed {
				t.Errorf("%v in batches of %d: got %s", formats, size, got)
			}
		}
		if len(formats) > 1 && digestOf(t, lastLogits(t, cpu, load(t, cpu, path, true), tokens, 35)) != agreed {
			t.Errorf("%v differ in a GPU's layout", formats)
		}
	}
	profile, err := cpu.Profile(t.Context())
	must(t, err)
	for _, k := range profile.Kernels {
		if k.General > 0 {
			t.Errorf("%s has missed its fast code: %q", k.Name, k.FailedPreconditions)
		}
	}
}

// TestDevicesAgree runs each kernel in a GPU's layout, and each type of weight in some kernel. The
// digest is what the interpreter, the JIT and PoCL gave.
func TestDevicesAgree(t *testing.T) {
	const agreed = "b068990b0ecbf05f25367ef83f80f4d77e7c264df75e08576e6fce854ab37df8"
	m := newSeeded(shape{1, 32, 32, 2, 1, 6, 277}, f16)
	for name, format := range map[string]gguf.GGMLType{"token_embd": f32, "output": bf16, "blk.0.ffn_gate": q8, "blk.0.ffn_up": q8} {
		m.tensors[name+".weight"] = seededTensor{format, m.tensors[name+".weight"].rows, m.width}
	}
	path, tokens := m.write(t), someTokens(34, m.words)
	_, generated := continued(t, cpu, load(t, cpu, path, false), 3, 2, "a")
	for _, dev := range devicetest.Checked(t) {
		t.Run(dev.Info().ID, func(t *testing.T) {
			if info := dev.Info(); info.Kind == backend.CPU && strings.HasPrefix(info.ID, "opencl") && os.Getenv("LOCKSTEP_TEST_DEVICES") == "" {
				t.Skip("its compiler is slow, so it must be named in LOCKSTEP_TEST_DEVICES")
			}
			m := load(t, dev, path, true)
			if got := digestOf(t, lastLogits(t, dev, m, tokens, 17)); got != agreed {
				t.Errorf("got %s", got)
			}
			if _, got := continued(t, dev, m, 3, 2, "a"); got != generated {
				t.Errorf("its own picks give %s, want %s", got, generated)
			}
		})
	}
}
