// Package disasm disassembles machine code for the tests of the JIT's encoders.
//
// The decoders are those of golang.org/x/arch. So that the library need not
// require that module, they run in a child process, internal/crosscheck/decode.
// Tests therefore need the go command, and a working directory inside a clone.
//
// It imports nothing of this module.
package disasm

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// A Request asks the child process to decode all of Code.
type Request struct {
	Arch string // amd64 or arm64
	Code []byte
}

// A Reply answers a [Request].
type Reply struct {
	Lines []string // one for each instruction
	Error string   // why the instruction after those cannot be decoded, if there is one
}

// AMD64 returns the instructions in Intel's syntax.
func AMD64(t *testing.T, code []byte) []string {
	t.Helper()
	return decode(t, Request{"amd64", code})
}

// ARM64 returns the instructions in GNU's syntax. It knows ARMv8.0, and nothing later.
func ARM64(t *testing.T, code []byte) []string {
	t.Helper()
	return decode(t, Request{"arm64", code})
}

func decode(t *testing.T, r Request) []string {
	t.Helper()
	child, err := start()
	if err != nil {
		t.Fatal(err)
	}
	reply, err := child.call(r)
	if err != nil {
		t.Fatalf("internal/crosscheck/decode: %v", err)
	}
	if reply.Error != "" {
		t.Fatal(reply.Error)
	}
	return reply.Lines
}

// A process is the child. It ends when this one does, which closes its input.
type process struct {
	mu       sync.Mutex
	requests *gob.Encoder
	replies  *gob.Decoder
}

var start = sync.OnceValues(func() (*process, error) {
	ctx := context.Background() // the child serves every test
	goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "go", "run", "./decode")
	cmd.Dir, cmd.Stderr = filepath.Join(filepath.Dir(string(goMod)), "internal", "crosscheck"), os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	return &process{requests: gob.NewEncoder(in), replies: gob.NewDecoder(out)}, errors.Join(errIn, errOut, cmd.Start())
})

func (p *process) call(r Request) (reply Reply, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err = p.requests.Encode(r); err == nil {
		err = p.replies.Decode(&reply)
	}
	return reply, err
}
