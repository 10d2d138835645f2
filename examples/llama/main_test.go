package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

func newJob(path string, n int, prompts ...string) job {
	return job{path: path, prompts: prompts, n: n, batch: 64, sampler: sampler{topK: 40}}
}

// output returns a job's text, and its lines of digests.
func (j job) output(t *testing.T) (text, digests string) {
	t.Helper()
	var stdout, stderr strings.Builder
	must(t, j.run(t.Context(), cpu, &stdout, &stderr))
	for line := range strings.Lines(stderr.String()) {
		if !strings.HasSuffix(line, "%\n") {
			digests += line
		}
	}
	return stdout.String(), digests
}

func configOf(t *testing.T, path string) *config {
	f, err := openFile(path)
	must(t, err)
	defer f.Close()
	c, err := readConfig(f)
	must(t, err)
	return c
}

// TestLlamaCpp needs a folder with GGUF files, and in expected.jsonl what llama.cpp gives for each.
func TestLlamaCpp(t *testing.T) {
	dir := os.Getenv("LOCKSTEP_LLAMA_MODELS")
	if dir == "" {
		t.Skip("LOCKSTEP_LLAMA_MODELS is not set")
	}
	expected, err := os.ReadFile(filepath.Join(dir, "expected.jsonl"))
	must(t, err)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.gguf"))
	if len(paths) == 0 || len(expected) == 0 {
		t.Fatal("the folder has no model, or nothing to expect")
	}
	for line := range bytes.Lines(expected) {
		var want struct {
			Prompt, Text string
			PromptTokens []uint32
		}
		must(t, json.Unmarshal(line, &want))
		for _, path := range paths {
			if got, err := configOf(t, path).encode(want.Prompt); err != nil || !slices.Equal(got, want.PromptTokens) {
				t.Errorf("%s: %q has the tokens %v (%v), want %v", path, want.Prompt, got, err, want.PromptTokens)
			}
			if got, _ := newJob(path, 64, want.Prompt).output(t); strings.TrimSpace(got) != want.Text {
				t.Errorf("%s: got %q, want %q", path, got, want.Text)
			}
		}
	}
}

func TestPromptsTogetherAndAlone(t *testing.T) {
	path := newSeeded(tiny, f16).write(t)
	prompts := []string{"ab", strings.Repeat("a long one ", 4), "é", ""}
	texts := map[string]bool{}
	for _, s := range []sampler{{0, 40, krand.New(1, 0)}, {1, 40, krand.New(1, 0)}, {1, 40, krand.New(2, 0)}} {
		var wantText, wantDigests string
		for _, prompt := range prompts {
			text, digest := job{path, []string{prompt}, 8, 1, s}.output(t)
			if !strings.HasPrefix(text, prompt) || texts[text] || strings.Count(digest, "\n") != 1 {
				t.Errorf("%q gives %q and %q, but want a new continuation and a digest", prompt, text, digest)
			}
			wantText, wantDigests, texts[text] = wantText+text, wantDigests+digest, true
		}
		for _, batch := range []int{1, 2, 7, maxBatch} {
			if text, digests := (job{path, prompts, 8, batch, s}).output(t); text != wantText || digests != wantDigests {
				t.Errorf("batches of %d give\n%q\n%swant\n%q\n%s", batch, text, digests, wantText, wantDigests)
			}
		}
	}
}

// continued returns some prompts with their greedy tokens, and the digests of their logits.
func continued(t *testing.T, dev *lockstep.Device, m *model, n, batch int, prompts ...string) (tokens [][]uint32, digests string) {
	sequences, err := newJob("", n, prompts...).sequences(m.config)
	must(t, err)
	z, err := newSession(dev.Stream(), m, len(prompts), 32+n, batch)
	must(t, err)
	defer z.close()
	must(t, generate(t.Context(), z, sequences, batch, &progress{out: io.Discard}))
	for _, q := range sequences {
		tokens, digests = append(tokens, q.tokens), fmt.Sprintf("%s%x\n", digests, q.digest.Sum(nil))
	}
	return tokens, digests
}

// A GPU picks tokens itself, and so runs past the end of a text.
func TestRunningAhead(t *testing.T) {
	const n = 6
	path, prompts := newSeeded(tiny, f16).write(t), []string{"ab", "a long one", "é", ""}
	plain, ahead := load(t, cpu, path, false), load(t, cpu, path, true)
	whole, _ := continued(t, cpu, plain, n, 1, prompts...)
	for _, stop := range whole[0][len(whole[0])-n:] {
		plain.stops, ahead.stops = []uint32{stop}, []uint32{stop}
		want, wantDigests := continued(t, cpu, plain, n, 1, prompts...)
		for _, batch := range []int{1, 2, 3, 64} {
			if got, digests := continued(t, cpu, ahead, n, batch, prompts...); !slices.EqualFunc(got, want, slices.Equal) || digests != wantDigests {
				t.Errorf("up to token %d, batches of %d give\n%v\n%swant\n%v\n%s", stop, batch, got, digests, want, wantDigests)
			}
		}
	}
}

func TestEnds(t *testing.T) {
	m := newSeeded(tiny, f16)
	m.keys["llama.context_length"] = uint32(4)
	path := m.write(t)
	if text, _ := newJob(path, 0, "ab").output(t); text != "ab\n" {
		t.Errorf("no tokens give %q", text)
	}
	_, one := newJob(path, 1, "ab").output(t)
	if _, three := newJob(path, 3, "ab").output(t); three == one {
		t.Error("the tokens that fill the context add nothing to the digest")
	}
	logits := lastLogits(t, cpu, load(t, cpu, path, false), []token{{1, 0, 0}, {pieceID("▁ab"), 0, 1}}, 2)
	m.keys["tokenizer.ggml.eos_token_id"] = uint32(slices.Index(logits, slices.Max(logits)))
	if text, digest := newJob(m.write(t), 3, "ab").output(t); text != "ab\n" || digest != one || digest[:64] != digestOf(t, logits) {
		t.Errorf("a text that ends at once is %q, with the digest %s", text, digest)
	}
}

// The file calls this token plain text, and names another as the end.
func TestEndOfTurn(t *testing.T) {
	m, id := newSeeded(tiny, f16), pieceID("bc")
	m.keys["tokenizer.ggml.tokens"].([]string)[id] = "<|im_end|>"
	v := configOf(t, m.write(t)).vocabulary
	if got, err := v.encode("<|im_end|>"); err != nil || !slices.Equal(got, []uint32{1, id}) {
		t.Errorf("got the tokens %v (%v)", got, err)
	}
	q, logits := &sequence{left: 9}, make([]float32, len(v.texts))
	logits[id] = 1
	if err := q.extend(v, logits); err != nil || q.left != 0 || len(q.text) > 0 {
		t.Errorf("got %q (%v), with %d tokens to come", q.text, err, q.left)
	}
}

func pieceID(piece string) uint32 { return uint32(firstPiece + slices.Index(pieces, piece)) }

func TestEncode(t *testing.T) {
	m := newSeeded(tiny, f16)
	v, p := configOf(t, m.write(t)).vocabulary, pieceID
	for text, want := range map[string][]uint32{
		"ab":         {1, p("▁ab")},
		"abc":        {1, p("▁a"), p("bc")},                // the better score first
		"baaa":       {1, p("▁"), p("b"), p("aa"), p("a")}, // then the leftmost
		"   é":       {1, p("▁▁"), p("▁▁"), p("é")},
		";\r\u00a0":  {1, p("▁"), p(";\r"), p("\u00a0")},
		"ü\xff\n":    {1, p("▁"), 3 + 0xc3, 3 + 0xbc, 3 + 0xff, 3 + '\n'},
		"a</s>a":     {1, p("▁a"), 2, p("▁a")},
		"<user><s>b": {1, firstPiece + uint32(len(pieces)), 1, p("▁"), p("b")},
	} {
		got, err := v.encode(text)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v (%v), want %v", text, got, err, want)
		}
		var back string
		for _, id := range got {
			back += v.texts[id]
		}
		if !strings.Contains(text, "<") && back != " "+text {
			t.Errorf("%q comes back as %q", text, back)
		}
	}
	m.keys["tokenizer.ggml.add_space_prefix"], m.keys["tokenizer.ggml.add_bos_token"], m.keys["tokenizer.ggml.add_eos_token"] = false, false, true
	if got, err := configOf(t, m.write(t)).encode("ab"); err != nil || !slices.Equal(got, []uint32{p("ab"), 2}) {
		t.Errorf("with the other options, got %v (%v)", got, err)
	}
}

func TestSampler(t *testing.T) {
	const draws = 4000
	s, logits := sampler{2, 3, krand.New(1, 0)}, []float32{1, -1, 3, 1, 2, 0}
	var counts [6]float64
	for range draws {
		id, err := s.pick(logits)
		must(t, err)
		counts[id]++
	}
	total := math.Exp(0.5) + math.Exp(1.5) + math.Exp(1)
	for id, want := range []float64{math.Exp(0.5), 0, math.Exp(1.5), 0, math.Exp(1), 0} {
		if want *= draws / total; math.Abs(counts[id]-want) > 4*math.Sqrt(want) {
			t.Errorf("token %d came %v times, want about %.0f", id, counts[id], want)
		}
	}
	if id, err := new(sampler).pick([]float32{-1, float32(math.Copysign(0, -1)), 0, 0}); id != 2 || err != nil {
		t.Errorf("the greedy token is %d (%v), and parallel.ArgMax gives 2", id, err)
	}
	if _, err := s.pick([]float32{1, float32(math.NaN())}); err == nil {
		t.Error("a NaN gave no error")
	}
}

func TestRefusals(t *testing.T) {
	refuses := func(want string, j job) {
		t.Helper()
		var stdout strings.Builder
		if err := j.run(t.Context(), cpu, &stdout, t.Output()); err == nil || !strings.Contains(err.Error(), want) || stdout.Len() > 0 {
			t.Errorf("got %q and the error %v, want only one about %q", &stdout, err, want)
		}
	}
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"general.architecture", "gemma", "architecture"},
		{"tokenizer.ggml.model", "gpt2", "SentencePiece"},
		{"tokenizer.ggml.scores", []float32{1}, "1 scores"},
		{"tokenizer.ggml.scores", []int32{1}, "wrong type"},
		{"tokenizer.ggml.bos_token_id", uint32(277), "from 0 to 276"},
		{"llama.block_count", nil, "missing"},
		{"llama.block_count", uint32(2), "blk.1.attn_norm.weight"},
		{"llama.embedding_length", uint32(1 << 31), "from 1 to"},
		{"llama.feed_forward_length", uint32(1 << 20), "shape"},
		{"llama.attention.head_count", uint32(0), "from 1 to"},
		{"llama.attention.head_count", []int32{2}, "wrong type"},
		{"llama.attention.value_length", uint32(8), "same even number"},
		{"llama.attention.layer_norm_rms_epsilon", nil, "epsilon"},
		{"llama.attention.sliding_window", uint32(2), "at most 1"},
		{"llama.attention.max_alibi_bias", float32(8), "not supported"},
		{"llama.expert_count", uint32(8), "experts"},
		{"llama.rope.scaling.type", "yarn", "yarn"},
		{"llama.rope.scaling.factor", float32(-1), "factor"},
		{"llama.rope.freq_base", float32(math.NaN()), "positive"},
		{"llama.rope.dimension_count", uint32(8), "from 0 to 6"},
		{"llama.rope.dimension_sections", []int32{1, 2}, "not supported"},
	} {
		m := newSeeded(tiny, f16)
		if m.keys[c.key] = c.value; c.value == nil {
			delete(m.keys, c.key)
		}
		refuses(c.want, newJob(m.write(t), 2, "a"))
	}
	for want, tensor := range map[string]seededTensor{"Q4_0": {gguf.GGMLTypeQ4_0, 1, 32}, "attn_q.bias": {f32, 1, 12}, "whole blocks": {q8, 2, 16}} {
		m := newSeeded(tiny, f16)
		m.tensors["blk.0.attn_q.bias"] = tensor
		refuses(want, newJob(m.write(t), 2, "a"))
	}
	m := newSeeded(tiny, f16)
	m.keys["tokenizer.ggml.add_bos_token"] = false
	refuses("empty", newJob(m.write(t), 2, "a", ""))
	path := newSeeded(tiny, f16).write(t)
	refuses("too long", newJob(path, 2, strings.Repeat("a", 5000)))
	refuses("at most 2047", newJob(path, math.MaxInt, "a"))
	refuses("negative", newJob(path, -1, "a"))
	refuses("-batch", job{path, []string{"a"}, 1, 0, sampler{topK: 1}})
	refuses("-top-k", job{path, []string{"a"}, 1, 1, sampler{}})
	refuses("-temp", job{path, []string{"a"}, 1, 1, sampler{temperature: math.NaN(), topK: 1}})
	refuses("regular", newJob(filepath.Dir(path), 2, "a"))
	refuses("absent", newJob(path+"absent", 2, "a"))
}

// TestDamage cuts a file short, and spoils bytes of its header. Some of those do no harm.
func TestDamage(t *testing.T) {
	m := newSeeded(tiny, f16)
	path, header := m.write(t), len(m.header())
	whole, err := os.ReadFile(path)
	must(t, err)
	run := func(data []byte) error {
		must(t, os.WriteFile(path, data, 0o666))
		return newJob(path, 0, "a").run(t.Context(), cpu, new(bytes.Buffer), new(bytes.Buffer))
	}
	for _, n := range []int{0, 3, 23, 100, header / 2, header - 40, header, len(whole) / 2, len(whole) - 1} {
		if err := run(whole[:n]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("the first %d bytes give the error %v", n, err)
		}
	}
	refused, tried := 0, 0
	for i := 0; i < header; i += 5 {
		if i < 600 || i > header-700 { // the rest is the vocabulary
			spoilt := slices.Clone(whole)
			spoilt[i] ^= 0xc0
			if tried++; run(spoilt) != nil {
				refused++
			}
		}
	}
	if refused < tried*3/4 {
		t.Errorf("only %d of %d spoilt headers were refused", refused, tried)
	}
}
