package main

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// Limits on a model.
const (
	maxLayers  = 1 << 10
	maxWidth   = 1 << 20 // of any vector, the logits too
	maxContext = 1 << 20
)

// A config is the shape of a model, and its other settings.
type config struct {
	*vocabulary
	layers, width, hidden    int
	heads, kvHeads, features int // of queries; of keys and values; in each head
	context                  int // the most tokens in a sequence
	epsilon                  float32
	frequencies              []float64 // of the rotary embedding, for the first pairs of features
	amplitude                float64   // of the same
}

// readConfig reads all but the weights. It refuses a model with a setting that it does not know.
func readConfig(f *file) (*config, error) {
	architecture := value(f, "general.architecture", "")
	f.require(architecture == "llama", "the architecture is %q, and only \"llama\" is supported", architecture)
	f.require(f.integer("llama.expert_count", 0, 0, math.MaxInt32) == 0, "a mixture of experts is not supported")
	c := &config{vocabulary: readVocabulary(f)}
	c.layers = f.integer("llama.block_count", required, 1, maxLayers)
	c.width = f.integer("llama.embedding_length", required, 1, maxWidth)
	c.hidden = f.integer("llama.feed_forward_length", required, 1, maxWidth)
	c.heads = f.integer("llama.attention.head_count", required, 1, maxWidth/attendSize)
	c.kvHeads = f.integer("llama.attention.head_count_kv", c.heads, 1, c.heads)
	f.require(c.heads%c.kvHeads == 0, "%d heads cannot share %d heads of keys evenly", c.heads, c.kvHeads)
	c.features = f.integer("llama.attention.key_length", c.width/c.heads, 2, attendSize)
	values := f.integer("llama.attention.value_length", c.width/c.heads, 2, attendSize)
	f.require(values == c.features && values%2 == 0, "keys have %d features and values %d, but both must have the same even number", c.features, values)
	c.epsilon = value[float32](f, "llama.attention.layer_norm_rms_epsilon", required)
	f.require(0 <= c.epsilon && c.epsilon <= 1, "llama.attention.layer_norm_rms_epsilon is missing, or not from 0 to 1")
	c.context = min(f.integer("llama.context_length", required, 1, math.MaxInt32), maxContext)
	if window := f.integer("llama.attention.sliding_window", 0, 0, math.MaxInt32); window > 0 {
		c.context = min(c.context, window) // so that it never slides
	}
	f.require(value(f, "llama.attention.causal", true), "attention that is not causal is not supported")
	c.readRotation(f)

	// These change nothing in a model that has come this far.
	for _, key := range []string{"vocab_size", "tensor_data_layout", "expert_used_count", "rope.scaling.original_context_length", "rope.scaling.finetuned"} {
		delete(f.keys, "llama."+key)
	}
	for _, key := range slices.Sorted(maps.Keys(f.keys)) {
		f.require(!strings.HasPrefix(key, "llama."), "the setting %q is not supported", key)
	}
	return c, f.err
}

// readRotation reads the settings of the rotary embedding.
func (c *config) readRotation(f *file) {
	positive := func(key string, otherwise float32) float64 {
		x := value(f, key, otherwise)
		f.require(0 < x && x <= math.MaxFloat32, "%s is %v, and must be positive and finite", key, x)
		return float64(x)
	}
	rotated := f.integer("llama.rope.dimension_count", c.features, 0, c.features)
	f.require(rotated%2 == 0, "llama.rope.dimension_count is odd")
	base := positive("llama.rope.freq_base", 10000)
	c.amplitude = positive("llama.rope.scaling.attn_factor", 1)

	scaling := value(f, "llama.rope.scaling.type", "linear")
	f.require(scaling == "linear" || scaling == "none", "RoPE scaling of the type %q is not supported", scaling)
	stretch := float64(value(f, "llama.rope.scaling.factor", value[float32](f, "llama.rope.scale_linear", 1)))
	f.require(0 <= stretch && stretch <= math.MaxFloat32, "the factor of RoPE scaling is %v", stretch)
	if scaling == "none" || stretch == 0 {
		stretch = 1
	}
	divisors := slices.Repeat([]float32{1}, rotated/2)
	if _, found := f.tensors["rope_freqs.weight"]; found {
		divisors = f.vector("rope_freqs.weight", rotated/2)
	}
	for i, divisor := range divisors {
		f.require(divisor > 0, "rope_freqs.weight holds %v", divisor)
		c.frequencies = append(c.frequencies, kmath.Pow(base, -float64(2*i)/float64(rotated))/stretch/float64(divisor))
	}
}

// rotations returns the factor of each pair of features at each of the first positions.
// Package math would give other bits on other machines.
func (c *config) rotations(positions int) []complex64 {
	table := slices.Repeat([]complex64{1}, positions*c.features/2)
	for position := range positions {
		for i, frequency := range c.frequencies {
			sin, cos := kmath.Sincos(float64(float64(position) * frequency))
			table[position*c.features/2+i] = complex(float32(c.amplitude*cos), float32(c.amplitude*sin))
		}
	}
	return table
}
