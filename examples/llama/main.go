// Llama runs a language model of the Llama family from a GGUF file, and writes a
// prompt and its continuation.
//
// It also prints the SHA-256 of the logits to standard error. They are the same bits on
// every device, at any batch size, and whatever other prompts share the batch.
//
// Usage:
//
//	llama -model file.gguf -prompt text [-n tokens] [-seed number] [-device name]
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

// A job is what the command line asks for.
type job struct {
	path     string
	prompts  []string
	n, batch int
	sampler
}

const maxBatch, maxTopK = 4096, 1024

func main() {
	var j job
	flag.StringVar(&j.path, "model", "", "the GGUF `file`")
	flag.Func("prompt", "the `text` to continue; several are run together", func(text string) error {
		j.prompts = append(j.prompts, text)
		return nil
	})
	flag.IntVar(&j.n, "n", 64, "the most `tokens` to generate")
	flag.IntVar(&j.batch, "batch", 64, "the most `tokens` to feed at once")
	flag.Float64Var(&j.temperature, "temp", 0, "sample at this `temperature` (default 0.8 with -seed or -top-k, and else 0, which is greedy)")
	flag.IntVar(&j.topK, "top-k", 40, "sample among this `number` of the likeliest tokens")
	seed := flag.Uint64("seed", 0, "sample with this `seed`")
	device := flag.String("device", "auto", "the `device` to run on")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "llama: %q follows no flag; put a prompt of several words in quotes\n", flag.Arg(0))
	}
	if j.path == "" || len(j.prompts) == 0 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "usage: llama -model file.gguf -prompt text [flags]")
		flag.PrintDefaults()
		os.Exit(2)
	}
	given := map[string]bool{}
	if flag.Visit(func(f *flag.Flag) { given[f.Name] = true }); (given["seed"] || given["top-k"]) && !given["temp"] {
		j.temperature = 0.8
	}
	j.random = krand.New(*seed, 0)

	dev, err := lockstep.Open(*device)
	if err == nil {
		err = errors.Join(j.run(context.Background(), dev, os.Stdout, os.Stderr), dev.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "llama:", err)
		os.Exit(1)
	}
}

func (j job) run(ctx context.Context, dev *lockstep.Device, stdout, stderr io.Writer) error {
	switch {
	case j.n < 0:
		return errors.New("-n cannot be negative")
	case j.batch < 1 || j.batch > maxBatch:
		return fmt.Errorf("-batch must be from 1 to %d", maxBatch)
	case j.topK < 1 || j.topK > maxTopK:
		return fmt.Errorf("-top-k must be from 1 to %d", maxTopK)
	case !(0 <= j.temperature && j.temperature <= math.MaxFloat64):
		return errors.New("-temp must be finite, and cannot be negative")
	}
	f, err := openFile(j.path)
	if err != nil {
		return fmt.Errorf("%s: %w", j.path, err)
	}
	defer f.Close()
	c, err := readConfig(f)
	if err != nil {
		return fmt.Errorf("%s: %w", j.path, err)
	}
	sequences, err := j.sequences(c)
	if err != nil {
		return err
	}

	s, free := dev.Stream().Scope()
	defer free()
	p := &progress{out: stderr, last: time.Now()}
	m, err := (&loader{file: f, s: s, forGPU: dev.Info().Kind != backend.CPU, progress: p}).model(c)
	if err != nil {
		return fmt.Errorf("%s: %w", j.path, err)
	}
	longest, all := 0, 0
	for _, q := range sequences {
		longest, all = max(longest, len(q.tokens)), all+len(q.tokens)
	}
	z, err := newSession(s, m, len(sequences), longest+j.n, min(j.batch, all))
	if err != nil {
		return err
	}
	defer z.close()

	sequences[0].out = stdout // the others wait their turn
	if err := generate(ctx, z, sequences, j.batch, p); err != nil {
		return err
	}
	for _, q := range sequences {
		if _, err := fmt.Fprintf(stdout, "%s\n", q.text); err != nil {
			return err
		}
		fmt.Fprintf(stderr, "%x  logits\n", q.digest.Sum(nil))
	}
	return nil
}

// sequences starts a sequence for each prompt.
func (j job) sequences(c *config) (all []*sequence, _ error) {
	for i, prompt := range j.prompts {
		tokens, err := c.encode(prompt)
		switch {
		case err != nil:
			return nil, err
		case len(tokens) == 0:
			return nil, errors.New("the prompt is empty, and the model has no token that starts a text")
		case len(tokens) > c.context:
			return nil, fmt.Errorf("the prompt is too long: it has %d tokens, and the model's context holds %d", len(tokens), c.context)
		case j.n > c.context-len(tokens)+1: // the last token is never fed
			return nil, fmt.Errorf("the prompt takes %d of the model's context of %d tokens, so -n can be at most %d", len(tokens), c.context, c.context-len(tokens)+1)
		}
		all = append(all, &sequence{sampler: j.sampler, index: uint32(i), tokens: tokens, left: j.n, text: []byte(prompt), digest: sha256.New()})
	}
	return all, nil
}

// A progress says once a second how far the work has come.
type progress struct {
	out  io.Writer
	last time.Time
}

func (p *progress) report(work string, done, total int) {
	if time.Since(p.last) >= time.Second {
		fmt.Fprintf(p.out, "%s: %d%%\n", work, 100*done/total)
		p.last = time.Now()
	}
}

// isTerminal reports whether w is a terminal, where text shows the progress by itself.
func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
