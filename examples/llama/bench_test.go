package main

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	gguf "github.com/gpustack/gguf-parser-go"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var (
	benchDevice = flag.String("device", "auto", "the `device` to time")
	keep        = flag.String("keep", "", "keep the seeded models in this `folder`, and use those that are there")
)

// BenchmarkGenerate times 64 greedy tokens at batch 1. It compares the rate at which weights
// are read with the bytes that a copy reads and writes, and on a CPU the rate of tokens with
// that of llama.cpp, if llama-bench is on the path.
func BenchmarkGenerate(b *testing.B) {
	for _, size := range []struct {
		name string
		shape
	}{
		{"220M", shape{2, 2048, 5632, 32, 4, 64, 32000}},
		{"1.1B", shape{22, 2048, 5632, 32, 4, 64, 32000}}, // as TinyLlama
	} {
		for _, format := range []gguf.GGMLType{f16, bf16, q8, f32} {
			name := size.name + "-" + format.String()
			b.Run(name, func(b *testing.B) { benchmarkGenerate(b, name, newSeeded(size.shape, format)) })
		}
	}
}

func benchmarkGenerate(b *testing.B, name string, seed *seeded) {
	const n = 64
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	path := filepath.Join(dir, name+".gguf")
	if _, err := os.Stat(path); err != nil {
		seed.writeTo(b, path)
	}
	dev := devicetest.Open(b, *benchDevice)
	onCPU := dev.Info().Kind == backend.CPU
	m := load(b, dev, path, !onCPU)
	m.stops = nil
	z, err := newSession(dev.Stream(), m, 1, 2+n, 2)
	must(b, err)
	defer z.close()
	run := func(n int) {
		sequences, err := newJob(path, n, "a").sequences(m.config)
		must(b, err)
		must(b, generate(b.Context(), z, sequences, 2, &progress{out: new(strings.Builder)}))
	}
	run(2) // builds the kernels and the graphs
	for b.Loop() {
		run(n)
	}
	rate, read := float64(n*b.N)/b.Elapsed().Seconds(), 0
	for name, t := range seed.tensors {
		if name != "token_embd.weight" {
			read += t.bytes()
		}
	}
	b.ReportMetric(rate, "tokens/s")
	b.ReportMetric(rate*float64(read)/1e9, "GB/s")
	b.ReportMetric(rate*float64(read)/copyBandwidth(b, dev.Stream()), "of-copy")
	if peer, err := exec.LookPath("llama-bench"); err == nil && onCPU {
		out, err := exec.CommandContext(b.Context(), peer, "-m", path, "-p", "0", "-n", strconv.Itoa(n), "-r", "1",
			"-t", strconv.Itoa(runtime.GOMAXPROCS(0)), "-ngl", "0", "-o", "jsonl").Output()
		must(b, err)
		var result struct {
			Rate float64 `json:"avg_ts"`
		}
		must(b, json.Unmarshal(out, &result))
		b.ReportMetric(rate/result.Rate, "of-llama.cpp")
	}
}

// copyBandwidth returns the bytes that a copy reads and writes in a second, at best.
func copyBandwidth(b *testing.B, s *lockstep.Stream) (best float64) {
	const size, copies = 256 << 20, 8
	s, free := s.Scope()
	defer free()
	from, err := lockstep.Alloc[byte](s, size)
	must(b, err)
	to, err := lockstep.Alloc[byte](s, size)
	must(b, err)
	must(b, lockstep.Fill(s, from, 1))
	for range 3 {
		start := time.Now()
		for range copies {
			must(b, lockstep.Copy(s, to, from))
		}
		must(b, s.Sync(b.Context()))
		best = max(best, 2*size*copies/time.Since(start).Seconds())
	}
	return best
}
