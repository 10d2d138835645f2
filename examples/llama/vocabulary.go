package main

import (
	"cmp"
	"container/heap"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	gguf "github.com/gpustack/gguf-parser-go"
)

// A vocabulary turns text into tokens and back, as llama.cpp does for SentencePiece.
type vocabulary struct {
	ids         map[string]uint32 // by piece
	scores      []float32
	texts       []string // what each token prints
	specials    []string // the pieces that never merge, the longest first
	first, last []uint32 // the tokens around a prompt
	stops       []uint32 // the tokens that end a text
	spaced      bool     // text starts with an added space
}

// The types of token.
const (
	normalToken = 1 + iota
	unknownToken
	controlToken
	userToken
	unusedToken
	byteToken
)

// space stands for a space in a piece.
const space = "▁"

// endings end a text in models that are tuned for chat, whose files often do not say so.
var endings = strings.Fields("</s> <|im_end|> <|end|> <|eot_id|> <|eom_id|> <|endoftext|> <|end_of_text|> <end_of_turn> <EOT>")

func readVocabulary(f *file) *vocabulary {
	kind := value(f, "tokenizer.ggml.model", "")
	f.require(kind == "llama", "the vocabulary is of the kind %q, and only SentencePiece (\"llama\") is supported", kind)
	n, pieces := f.array("tokenizer.ggml.tokens", gguf.GGUFMetadataValueTypeString)
	scored, scores := f.array("tokenizer.ggml.scores", gguf.GGUFMetadataValueTypeFloat32)
	typed, types := f.array("tokenizer.ggml.token_type", gguf.GGUFMetadataValueTypeInt32)
	f.require(0 < n && n <= maxWidth, "the vocabulary has %d tokens, and must have from 1 to %d", n, maxWidth)
	if f.require(scored == n && typed == n, "the vocabulary has %d tokens, %d scores and %d types", n, scored, typed); f.err != nil {
		return nil
	}
	v := &vocabulary{ids: map[string]uint32{}, spaced: value(f, "tokenizer.ggml.add_space_prefix", true)}
	for id := range uint32(n) {
		end := 8 + le.Uint64(pieces) // the parser has checked the lengths
		piece, text, role := string(pieces[8:end]), "", le.Uint32(types[4*id:])
		if slices.Contains(endings, piece) {
			role, v.stops = controlToken, append(v.stops, id)
		}
		switch pieces = pieces[end:]; role {
		case normalToken:
			text = strings.ReplaceAll(piece, space, " ")
		case userToken:
			text = piece
			fallthrough
		case unknownToken, controlToken:
			v.specials = append(v.specials, piece)
		case byteToken:
			var b byte
			_, err := fmt.Sscanf(piece, "<0x%X>", &b)
			f.require(err == nil, "token %d should be a byte, and is %.20q", id, piece)
			text = string([]byte{b})
		}
		v.ids[piece], v.texts = id, append(v.texts, text)
		v.scores = append(v.scores, math.Float32frombits(le.Uint32(scores[4*id:])))
	}
	v.specials = slices.DeleteFunc(v.specials, func(piece string) bool { return piece == "" })
	slices.SortStableFunc(v.specials, func(a, b string) int { return len(b) - len(a) })

	id := func(name string, otherwise int) uint32 {
		return uint32(f.integer("tokenizer.ggml."+name+"_token_id", otherwise, 0, n-1))
	}
	bos, eos := id("bos", 1), id("eos", 2)
	v.stops = append(v.stops, eos, id("eot", int(eos)), id("eom", int(eos)))
	if value(f, "tokenizer.ggml.add_bos_token", true) {
		v.first = []uint32{bos}
	}
	if value(f, "tokenizer.ggml.add_eos_token", false) {
		v.last = []uint32{eos}
	}
	return v
}

// encode returns the tokens of a prompt.
func (v *vocabulary) encode(prompt string) ([]uint32, error) {
	tokens, err := v.split(slices.Clone(v.first), prompt, v.specials)
	return append(tokens, v.last...), err
}

// split appends the tokens of a text, in which the special pieces stand for themselves.
func (v *vocabulary) split(tokens []uint32, text string, specials []string) (_ []uint32, err error) {
	i := slices.IndexFunc(specials, func(piece string) bool { return strings.Contains(text, piece) })
	if i < 0 {
		return v.merge(tokens, text)
	}
	for n, part := range strings.Split(text, specials[i]) {
		if n > 0 {
			tokens = append(tokens, v.ids[specials[i]])
		}
		if tokens, err = v.split(tokens, part, specials[i+1:]); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// merge appends the tokens of plain text. It starts from characters, and keeps joining
// the two neighbours that make the best piece. A character that is no piece becomes its bytes.
func (v *vocabulary) merge(tokens []uint32, text string) ([]uint32, error) {
	if v.spaced && text != "" {
		text = " " + text
	}
	text = strings.ReplaceAll(text, " ", space)
	// For the piece that starts at byte i, these are where its neighbours start.
	next, previous := make([]int, len(text)+1), make([]int, len(text)+1)
	var queue joins
	propose := func(start, middle int) {
		if 0 < middle && middle < len(text) {
			if id, ok := v.ids[text[start:next[middle]]]; ok {
				heap.Push(&queue, join{v.scores[id], start, middle, next[middle]})
			}
		}
	}
	for i := 0; i < len(text); i = next[i] {
		_, size := utf8.DecodeRuneInString(text[i:])
		next[i], previous[i+size] = i+size, i
		propose(previous[i], i)
	}
	for len(queue) > 0 {
		if j := heap.Pop(&queue).(join); next[j.start] == j.middle && next[j.middle] == j.end {
			next[j.start], next[j.middle], previous[j.end] = j.end, 0, j.start
			propose(previous[j.start], j.start)
			propose(j.start, j.end)
		}
	}
	for i := 0; i < len(text); i = next[i] {
		piece := text[i:next[i]]
		if id, ok := v.ids[piece]; ok {
			tokens = append(tokens, id)
			continue
		}
		for _, b := range []byte(piece) {
			id, ok := v.ids[fmt.Sprintf("<0x%02X>", b)]
			if !ok {
				return nil, fmt.Errorf("the vocabulary has no token for %q", piece)
			}
			tokens = append(tokens, id)
		}
	}
	return tokens, nil
}

// A join would make one piece of the bytes from start to middle and from there to end.
type join struct {
	score              float32
	start, middle, end int
}

// joins is a heap with the best score on top, and of equal ones the leftmost.
type joins []join

func (h joins) Len() int      { return len(h) }
func (h joins) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *joins) Push(j any)   { *h = append(*h, j.(join)) }

func (h joins) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[j].score, h[i].score), h[i].start-h[j].start) < 0
}

func (h *joins) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
